"""Works out how a table of texts is to be read. What the file leaves open is asked, never guessed."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from statistics import median
from typing import IO, NamedTuple

from pydantic import BaseModel

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import NUMBER, Nested, word_count
from fewlabels_core.imports.formats.dialects import Dialect
from fewlabels_core.imports.formats.grids import Grid, Opening, TableFormat, open_grid
from fewlabels_core.imports.formats.headers import header_among, is_header
from fewlabels_core.imports.formats.tables import TOP_ROWS, Cells, Row, Table
from fewlabels_core.imports.formats.text_tables import trimmed_rows
from fewlabels_core.text.choices import Choice, NeedsChoice

_SAMPLE_ROWS = 2000
# A column with so many words in most cells holds prose. One that is so many times as long as any other wins.
_PROSE_WORDS, _LEAD = 3, 3
_NO_NAMES = "none"


class TableOptions(NamedTuple):
    """What the user said. A column goes by its title, or by its number from 1."""

    text_column: str | None = None
    name_column: str | None = None
    label_column: str | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None


class Reading(BaseModel):
    """Stored with the table, so that an export finds the same texts whatever a later release guesses."""

    format: TableFormat
    encoding: str | None
    sheet: str | None
    dialect: Dialect | None
    # Of the header, or else of the first row with data. 0 where records have keys.
    first_row: int
    has_header: bool
    # From 0.
    text_column: int
    name_column: int | None
    last_column: int
    # What names the column of texts as an option.
    text_title: str

    @contextmanager
    def opened(self, stream: IO[bytes], max_bytes: int) -> Iterator[Grid]:
        with open_grid(stream, Opening(self.encoding, self.sheet, self.dialect), max_bytes) as grid:
            yield grid


def find_reading(
    stream: IO[bytes], options: TableOptions, max_bytes: int, dialect: Dialect | None = None
) -> Reading:
    """Raises NeedsChoice, which lists the answers."""
    opening = Opening(options.encoding, options.sheet, dialect)
    with open_grid(stream, opening, max_bytes, options.text_column) as grid:
        top = list(islice(trimmed_rows(grid), _SAMPLE_ROWS))
    if not top:
        raise InvalidInput("The file has no rows.")
    first_row, header = (0, grid.keys) if grid.keys is not None else _header(top, options)
    if not (rows := [row for row in top if row[0] >= first_row and row[1] != header]):
        raise InvalidInput("The table has a header and no rows.")
    table = Table(header, rows.__iter__)
    text = _asked(table, options.text_column, "text_column")
    text = _text_column(table) if text is None else text
    if options.name_column == _NO_NAMES and table.find(_NO_NAMES) is None:
        name = None
    elif (name := _asked(table, options.name_column, "name_column")) is None:
        name = _name_column(table, text)
    if options.label_column and text in label_columns(table, options.label_column):
        raise InvalidInput(f"{table.named(text)} cannot hold both the texts and their labels.")
    return Reading(
        format=grid.format,
        **grid.opening._asdict(),
        first_row=first_row,
        has_header=bool(header),
        text_column=text,
        name_column=name,
        last_column=max(header) if header else table.last_column(),
        text_title=table.option_for(text),
    )


def label_columns(table: Table, wanted: str) -> list[int]:
    """One, or several with commas between them."""
    found = [table.find(wanted)]
    found = [table.find(part.strip()) for part in wanted.split(",")] if None in found else found
    if None in found:
        raise table.ask(f"There is no column {wanted!r}.", "label_column", table.columns)
    return [column for column in found if column is not None]


def _header(top: list[Row], options: TableOptions) -> tuple[int, Cells]:
    number = header_among(top[:TOP_ROWS], options.text_column)
    first, *below = (cells for at, cells in top if at >= number)
    if (has_header := options.header) is None:
        named = [options.text_column, options.name_column, options.label_column]
        is_named = any(title in first.values() for title in named if title and not title.isdigit())
        has_header = is_named or is_header(first, below, options.text_column)
    if has_header is None:
        shown = ", ".join(first.values())
        raise NeedsChoice(
            f"Row {number} may be a header or may hold a text: {shown[:80]!r}. Give header as true or false.",
            "header",
            [Choice("true", "It is the header", shown), Choice("false", "It holds a text", shown)],
        )
    # With no header, nothing tells a title from a text.
    return (number, first) if has_header else (top[0][0], {})


def _asked(table: Table, wanted: str | None, option: str) -> int | None:
    if wanted and (found := table.find(wanted)) is None:
        raise table.ask(f"There is no column {wanted!r}.", option, table.columns)
    return found if wanted else None


def _text_column(table: Table) -> int:
    filled = [
        column
        for column in table.columns
        if table.values[column] and table.share(column, NUMBER.fullmatch) < 1
        if not any(isinstance(cell, Nested) for cell in table.values[column])
    ]
    words = {column: median(map(word_count, table.values[column])) for column in filled}
    prose = sorted((c for c in filled if words[c] >= _PROSE_WORDS), key=words.__getitem__, reverse=True)
    titled = [column for column in filled if titles.names_texts(table.title(column))]
    if len(plain := table.titled(["text"])) == 1:
        return plain[0]
    if len(filled) == len(table.columns) == 1:
        return filled[0]
    if len(titled := [column for column in titled if column in prose] or titled) == 1:
        if prose[:1] in ([], titled):
            return titled[0]
    elif prose and not titled and (len(prose) == 1 or words[prose[0]] >= _LEAD * words[prose[1]]):
        return prose[0]
    cause = "Several columns could hold the texts." if prose or titled else "No column plainly holds texts."
    raise table.ask(cause, "text_column", [*prose, *(c for c in table.columns if c not in prose)])


def _name_column(table: Table, text: int) -> int | None:
    """Only one whose title says so, and in which no value comes twice: any other makes a better field."""
    for column in table.columns:
        counts = table.values[column]
        if column != text and titles.names_rows(table.title(column)) and len(counts) == counts.total() > 0:
            return column
    return None
