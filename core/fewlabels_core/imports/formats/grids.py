"""A table of any format as rows of cells that are exactly as they were written."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, Any, Literal, NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import cell_of
from fewlabels_core.imports.formats.dialects import Dialect, find_dialect, records
from fewlabels_core.imports.formats.headers import MOST_ROWS_ABOVE
from fewlabels_core.imports.formats.json_records import Records, line_records, list_records, not_an_object
from fewlabels_core.imports.formats.parquet import is_parquet, parquet_records
from fewlabels_core.imports.formats.syntax import is_zip, syntax_of
from fewlabels_core.imports.formats.tables import MAX_COLUMNS, Cells, Row, Rows
from fewlabels_core.imports.formats.text import Text
from fewlabels_core.imports.formats.unpacking import Unpacking
from fewlabels_core.imports.formats.workbooks import fill_down, opened_sheets, require_sheet, sheet_rows
from fewlabels_core.text.choices import Choice, NeedsChoice

TableFormat = Literal["csv", "xlsx", "jsonl", "json", "parquet"]
NO_RECORDS = "JSON must have an object on each line, or be a list of objects."


class Opening(NamedTuple):
    """What is left out is found."""

    encoding: str | None = None
    sheet: str | None = None
    dialect: Dialect | None = None


@dataclass
class Grid:
    format: TableFormat
    # Without the empty rows and cells.
    rows: Rows
    # With what was found.
    opening: Opening
    # Of a format whose records have keys, and so no header. It grows as the rows are read.
    keys: Cells | None = None
    # Why a line is no record, by its number. It is a row with no cells.
    faults: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What the rows come from: a `Text` or a sheet.
    source: Any = None
    # A sheet's merged cells, once its rows have been read.
    merged: list[Any] = field(default_factory=list)
    unpacking: Unpacking | None = None

    def fill_merged(self, rows: list[Row]) -> None:
        if self.merged and self.unpacking:
            fill_down(rows, self.merged)
            list(self.unpacking.bounded(rows))


@contextmanager
def open_grid(
    stream: IO[bytes], opening: Opening, max_bytes: int, wanted: str | None = None
) -> Iterator[Grid]:
    """`wanted` is the title of the column with the texts, which helps to find the sheet and the separator."""
    if is_zip(stream, max_bytes):
        unpacking, merged = Unpacking.of(stream, max_bytes), list[Any]()
        with opened_sheets(stream, max_bytes) as sheets:
            title = require_sheet(sheets, opening.sheet) if opening.sheet else _choose_sheet(sheets, wanted)
            notes = [f"Only the sheet {title!r} was read."] * (len(sheets) > 1)
            yield Grid(
                "xlsx",
                lambda: unpacking.bounded(sheet_rows(sheets[title], merged, exact=True)),
                opening._replace(sheet=title),
                notes=notes,
                source=sheets[title],
                merged=merged,
                unpacking=unpacking,
            )
    elif is_parquet(stream):
        yield _keyed("parquet", parquet_records(stream, max_bytes, with_names=True), opening)
    else:
        yield _of_text(Text(stream, opening.encoding, keeps_nuls=True), opening, wanted)


def _of_text(text: Text, opening: Opening, wanted: str | None) -> Grid:
    match "csv" if opening.dialect else syntax_of(text):
        case "xml":
            raise InvalidInput("The file is XML. Give a table: CSV, TSV, xlsx, JSON Lines or Parquet.")
        case "json":
            return _keyed("json", list_records(text), opening, text)
        case "jsonl":
            with closing(line_records(text)) as lines:
                if not any(isinstance(record, dict) for _, record in islice(lines, 2)):
                    raise InvalidInput(NO_RECORDS)
            return _keyed("jsonl", partial(line_records, text), opening, text)
    dialect = opening.dialect or find_dialect(text, wanted)

    def rows() -> Iterator[Row]:
        for number, cells in records(text, dialect):
            if found := {column: cell for column, cell in enumerate(cells) if cell}:
                yield number, found

    return Grid("csv", rows, opening._replace(dialect=dialect), source=text)


def _keyed(format: TableFormat, every: Records, opening: Opening, source: Text | None = None) -> Grid:
    columns: dict[str, int] = {}
    keys: Cells = {}
    faults: dict[int, str] = {}

    def rows() -> Iterator[Row]:
        for row, record in every():
            if not isinstance(record, dict):
                faults[row], record = not_an_object(row, record).label, {}
            for key in () if record.keys() <= columns.keys() else record:
                keys[columns.setdefault(key, len(columns))] = key
            if len(columns) > MAX_COLUMNS:
                raise InvalidInput(f"The file has more than {MAX_COLUMNS:,} different keys.")
            yield row, {columns[key]: cell for key, value in record.items() if (cell := _exact(value))}

    return Grid(format, rows, opening, keys, faults, source=source)


def _exact(value: Any) -> str:
    if isinstance(value, float):  # a gap turns a data frame's whole numbers into floats
        return "" if value != value else json.dumps(int(value) if value.is_integer() else value)
    return value if isinstance(value, str) else cell_of(value)


def _choose_sheet(sheets: dict[str, Any], wanted: str | None) -> str:
    tops = {title: list(islice(sheet_rows(sheet, []), MOST_ROWS_ABOVE)) for title, sheet in sheets.items()}
    filled = [title for title in sheets if tops[title]]
    filled = [title for title in filled if sheets[title].sheet_state == "visible"] or filled

    def titled(test: Callable[[str], bool]) -> list[str]:
        return [one for one in filled if any(any(map(test, cells.values())) for _, cells in tops[one])]

    if (
        len(found := titled(partial(titles.names_texts, wanted=wanted)) or titled(titles.is_usual) or filled)
        > 1
    ):
        choices = (Choice(title, title, ", ".join(tops[title][0][1].values())) for title in found)
        listed = ", ".join(map(repr, found))
        raise NeedsChoice(
            f"Several sheets could hold the texts. Give one as sheet: {listed}.", "sheet", choices
        )
    return next(iter(found or sheets))
