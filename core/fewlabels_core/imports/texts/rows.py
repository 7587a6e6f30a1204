"""The rows of a table as texts. An import and an export both go by this, so they agree on each row's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fewlabels_core.imports.formats.cells import NUMBER, Nested, trimmed
from fewlabels_core.imports.formats.grids import Grid
from fewlabels_core.imports.formats.tables import Cells
from fewlabels_core.imports.formats.text_tables import added_columns, hash_column
from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.text.csv_text import prose_readings

_TOTAL = re.compile(r"(grand )?(total|sum|summe|gesamt):?", re.IGNORECASE)
# Below a table that was copied from Markdown.
_FENCE = {0: "```"}


class TextRow(NamedTuple):
    number: int
    text: str
    cells: Cells
    # Why it has no text.
    fault: str | None


class TextRows:
    def __init__(self, grid: Grid, reading: Reading) -> None:
        self._grid, self._reading = grid, reading
        # Known once the rows have been gone through.
        self.header: Cells = {} if grid.keys is None else grid.keys
        self._hash_column: int | None = None

    def __iter__(self) -> Iterator[TextRow]:
        """Without the header, what stands above it, and the rows in which no cell has anything."""
        last = None
        for row in self._rows():
            if last:
                yield last
            last = row
        if last:
            first, *others = map(str.strip, last.cells.values() or [""])
            is_sum = others and _TOTAL.fullmatch(first) and all(map(NUMBER.fullmatch, filter(None, others)))
            yield last._replace(fault="it is a row of totals") if is_sum else last

    def _rows(self) -> Iterator[TextRow]:
        reading, is_keyed = self._reading, self._grid.keys is not None
        for number, cells in self._grid.rows():
            if number < reading.first_row or not (is_keyed or any(map(str.strip, cells.values()))):
                continue
            if number == reading.first_row and reading.has_header:
                self.header = _titles(cells)
                ours = added_columns(self.header)
                self._hash_column = hash_column(ours) if ours else None
            elif is_keyed or not (self._repeats_header(cells) or cells == _FENCE):
                yield TextRow(number, self._text(cells), cells, self._fault(number, cells))

    def _repeats_header(self, cells: Cells) -> bool:
        """As in files that were joined end to end."""
        text = cells.get(self._reading.text_column, "")
        is_title = len(self.header) > 1 and trimmed(text) == self.header.get(self._reading.text_column)
        return is_title and _titles(cells) == self.header

    def _text(self, cells: Cells) -> str:
        text = cells.get(self._reading.text_column, "")
        if self._reading.format != "csv":
            return text
        if self._hash_column is not None:  # one of our exports, which has marked what looks like a formula
            for reading in prose_readings(text):
                if text_hash(reading) == cells.get(self._hash_column):
                    return reading
        # How its lines end says where the file was saved, and nothing about the text.
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _fault(self, number: int, cells: Cells) -> str | None:
        if isinstance(cells.get(self._reading.text_column), Nested):
            return "its text is a list or an object"
        if self._reading.format == "csv" and max(cells) > (last := self._reading.last_column):
            spilled = [column for column, cell in cells.items() if column > last and cell.strip()]
            # After a gap it is a note beside the table.
            if last + 1 in spilled:
                return (
                    f"it has {max(spilled) + 1} cells where the table has {last + 1}; "
                    "put quotes around a text with a separator, or give that column a title"
                )
        return self._grid.faults.get(number)


def _titles(cells: Cells) -> Cells:
    return {column: title for column, cell in cells.items() if (title := trimmed(cell))}
