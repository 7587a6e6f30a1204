"""JSON Lines, JSON lists and JSON documents, as records. Numbers stay as they are written."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

import ijson

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Entry
from fewlabels_core.imports.formats.text import Text

# Its line or its place in the list, and the value. A line that is no JSON gives its error.
Record = tuple[int, Any]
Records = Callable[[], Iterator[Record]]
_MAX_DEPTH = 100
_TOO_DEEP = "The JSON is nested too deeply to be a file of labels or fields."
# Of what is in memory at once: a document, a line, or an item of a list.
MAX_CONTAINERS, MAX_VALUES = 5_000_000, 50_000_000
_COUNTED_AT_ONCE = 2**20
_SPACE = re.compile(r"(?:[\s,]++|(?://|#|```)[^\r\n]*+)*+")


class Integer(str):
    """Written without quotes, so that it can be an index."""


# The hook is a place where other threads get their turn.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=Integer, parse_constant=lambda _: None, object_hook=lambda found: found
)


def _require_few(containers: int, values: int) -> None:
    if containers > MAX_CONTAINERS or values > MAX_VALUES:
        raise TooLarge(
            f"The JSON has over {MAX_CONTAINERS:,} lists and objects, or {MAX_VALUES:,} values, "
            "in one piece. Split the file, or save the labels as CSV or JSON Lines."
        )


def _small_enough(text: str) -> str:
    """Brackets and commas are counted, which takes no memory."""
    containers = values = 0
    for start in range(0, len(text) if len(text) > MAX_CONTAINERS else 0, _COUNTED_AT_ONCE):
        lists, objects, commas = (text.count(mark, start, start + _COUNTED_AT_ONCE) for mark in "[{,")
        _require_few(containers := containers + lists + objects, values := values + commas)
    return text


def list_records(text: Text) -> Records:
    """A long list is never in memory whole."""
    depth = containers = values = 0
    # First, because the memory for `items` grows with the square of the depth.
    for event, _ in _streamed(text, ijson.basic_parse, None):
        opens, closes = event in ("start_map", "start_array"), event in ("end_map", "end_array")
        if (depth := depth + opens - closes) > _MAX_DEPTH:
            raise InvalidInput(_TOO_DEEP)
        containers, values = (containers + opens, values + (not closes)) if depth > 1 else (0, 0)
        if containers > MAX_CONTAINERS or values > MAX_VALUES:
            _require_few(containers, values)
    return lambda: enumerate(_streamed(text, partial(ijson.items, prefix="item"), "item"), start=1)


def object_records(text: Text) -> Records:
    """One on each line, or each over many lines."""
    top = [record for _, record in islice(line_records(text), 2)]
    is_line = bool(objects(top[:1]))
    if is_line and len(top) > 1:
        return partial(line_records, text)
    try:
        return list(enumerate(top if is_line else _documents(text), start=1)).__iter__
    except InvalidInput:
        # Only the first of its lines may be broken, unless that opens a list.
        if objects(top) and not getattr(top[0], "doc", "").endswith("["):
            return partial(line_records, text)
        raise


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def not_an_object(row: int, record: Any) -> Entry:
    cause = f"it is not valid JSON: {record.msg}" if isinstance(record, json.JSONDecodeError) else None
    return Entry(row, "fault", label=cause or "it is not a JSON object")


def line_records(text: Text) -> Generator[Record, None, None]:
    with text.opened() as stream:
        for number, raw in enumerate(stream, start=1):
            line = raw.removeprefix("\ufeff").strip().removesuffix(",")
            if not line or line.startswith(("//", "#", "```")):
                continue
            try:
                record = _DECODER.decode(_small_enough(line))
            except ValueError as error:
                record = error
            except RecursionError:
                raise InvalidInput(f"{_TOO_DEEP} See line {number}.") from None
            yield number, record


def _documents(text: Text) -> Iterator[Any]:
    with text.opened() as stream:
        whole, at = _small_enough(stream.read()), 0
    while (at := _SPACE.match(whole, at).end()) < len(whole):  # type: ignore[union-attr]
        try:
            document, at = _DECODER.raw_decode(whole, at)
        except json.JSONDecodeError as error:
            raise InvalidInput(f"The JSON is broken in line {error.lineno}: {error.msg}.") from error
        except RecursionError:
            raise InvalidInput(_TOO_DEEP) from None
        yield document


def _streamed(text: Text, parse: Callable[[Any], Iterator[Any]], unit: str | None) -> Iterator[Any]:
    """The parser that counts no `unit` leaves it to the other to say where the JSON is broken."""
    with text.opened() as stream:
        count = 0
        try:
            for found in parse(SimpleNamespace(read=lambda size: stream.read(size).encode())):
                count += 1
                yield found
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if unit:
                cause = str(error).partition("\n")[0]
                raise InvalidInput(f"The JSON is broken after its {unit} {count}: {cause}") from error
