"""What a cell holds, whatever its column is called."""

import json
import re
from collections.abc import Iterable
from typing import Any

NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?", re.IGNORECASE)
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
# As Python, NumPy and R print a list of texts.
_PRINTED_LIST = re.compile(rf"(?:[\[{{(]|c\()\s*+(?:(?:{_QUOTED.pattern})[\s,]*+)++[\]}})]")
_BARE_LIST = re.compile(r"\[([^\[\]{}]*)\]")
# Chinese, Japanese, Thai and their neighbours put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}")
_WORD = re.compile(r"[^\W\d_]{2}\S*")
_SHAPES = ("bbox", "bounding_box", "points", "x")


class Nested(str):
    """A list or an object in a JSON file. `labels` is None if it holds something other than names."""

    labels: list[str] | None


class Padded(str):
    """A cell without the spaces around it. Those count where it is a text."""

    exact: str


class Lineage(str):
    """A label that its format gives as a path, from the top down. An empty name is a gap."""

    path: tuple[str, ...]

    @classmethod
    def of(cls, names: Iterable[str]) -> "Lineage":
        lineage = cls(" > ".join(path := tuple(names)))
        lineage.path = path
        return lineage


def trimmed(cell: str) -> str:
    if len(plain := cell.removeprefix("\ufeff").strip()) == len(cell):
        return cell
    padded = Padded(plain)
    padded.exact = cell
    return padded


def word_count(cell: str) -> int:
    start = cell[:2000]
    return max(len(_WORD.findall(start)), len(_UNSPACED.findall(start)))


def text_of(value: Any) -> str:
    """Of a JSON value. Empty for a list or an object."""
    if value is None or isinstance(value, list | dict):
        return ""
    return json.dumps(value) if isinstance(value, bool) else trimmed(str(value))


def cell_of(value: Any, keeps_lists: bool = False) -> str:
    """A list of one name or none is that name or nothing, unless lists are kept."""
    if not isinstance(value, list | dict):
        return text_of(value)
    labels = labels_of(value)
    if labels is not None and len(labels) < 2 and not keeps_lists:
        return labels[0] if labels else ""
    cell = Nested("…" if labels is None else ", ".join(labels) or "[]")
    cell.labels = labels
    return cell


def labels_of(value: Any, depth: int = 0) -> list[str] | None:
    """The names in a JSON value, such as a list, or Label Studio's choices."""
    if not isinstance(value, list | dict):
        return [text] if (text := text_of(value)) else []
    if depth > 4:
        return None
    if isinstance(value, list):
        found = [labels_of(item, depth + 1) for item in value]
        return None if None in found else [label for labels in found for label in labels or ()]
    if any(shape in value for shape in _SHAPES):
        return None
    if isinstance(paths := value.get("taxonomy"), list):
        named = (list(map(text_of, path)) for path in paths if isinstance(path, list))
        return [Lineage.of(path) if len(path) > 1 else path[0] for path in named if path and path[-1]]
    inner = next((key for key in ("choices", "classifications", "label", "name") if key in value), None)
    return labels_of(value[inner], depth + 1) if inner else None


def labels_in(cell: str) -> list[str] | None:
    """The same for a cell, into which a program may have printed such a value."""
    if isinstance(cell, Nested):
        return cell.labels
    if not cell.endswith(("]", "}", ")")):
        return [cell]
    try:
        return labels_of(json.loads(cell, parse_float=str, parse_int=str))
    except (ValueError, RecursionError):
        if _PRINTED_LIST.fullmatch(cell):
            return [(single or double).strip() for single, double in _QUOTED.findall(cell)]
        if (bare := _BARE_LIST.fullmatch(cell)) and "," in cell:
            return [part.strip() for part in bare[1].split(",")]
        return [cell]
