"""CSV and TSV, with whatever separator the spreadsheet's language chose."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.tables import (
    MAX_COLUMNS,
    TOP_ROWS,
    Cells,
    Row,
    Rows,
    filled,
    is_comment,
    is_header,
    names_an_image,
)
from fewlabels_core.imports.formats.text import Text

_SEPARATORS = ",;\t| "
# Excel reads this first line, and does not count it as a row.
ANNOUNCEMENT = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)
_MAX_LINE = 2**20
# The module has one limit for all readers, and a text can be long.
LONGEST_CELL = 2**24
csv.field_size_limit(LONGEST_CELL)
# Follows the file's last line. Text never holds it, so if it does not come back alone, a quote is open.
_END = "\0"


def delimited_rows(text: Text, hints: Hints) -> Rows:
    def fit(separator: str) -> tuple[bool, int, int]:
        top: list[Cells] = []
        with suppress(InvalidInput), closing(_rows(text, separator)) as rows:
            top.extend(c for _, c in islice(rows, TOP_ROWS) if len(c) > 1 and not is_comment(c, hints))
        if separator == " ":  # any title or name may hold one
            widths = Counter(len(cells) for cells in top if names_an_image([cells.get(0, "")], hints))
            return False, max(widths.values(), default=0), 0
        has_header = any(is_header(cells, hints) for cells in top)
        return has_header, sum(names_an_image(cells.values(), hints) for cells in top), len(top)

    return partial(_rows, text, max(_SEPARATORS, key=fit))


def _rows(text: Text, separator: str) -> Generator[Row, None, None]:
    with text.opened() as stream:
        lines = lines_of(stream, _MAX_LINE)
        first = next(lines, "")
        announced = ANNOUNCEMENT.fullmatch(first)
        lines = chain([] if announced else [first], lines, [_END])
        row = 0
        with suppress(csv.Error):
            for cells in csv.reader(
                lines, delimiter=announced[1] if announced else separator, skipinitialspace=True
            ):
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    break
                row += 1
                if len(cells) > MAX_COLUMNS:
                    raise InvalidInput(f"Row {row} has more than {MAX_COLUMNS:,} columns.")
                if found := filled(enumerate(cells)):
                    yield row, found
        raise InvalidInput(
            f"Row {row + 1} opens a quote that is never closed, or has a cell of over "
            f"{csv.field_size_limit():,} characters. Nothing was imported."
        )


def lines_of(stream: IO[str], longest: int) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(longest), ""), start=1):
        if len(line) == longest:
            raise InvalidInput(f"Line {number} has over {longest:,} characters, so the file is no table.")
        yield line
