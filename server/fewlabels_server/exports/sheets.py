"""Writes a workbook of one sheet, in which a text stays text."""

import re
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

MAX_SHEET_ROWS, MAX_CELL_LENGTH = 2**20, 2**15 - 1
_READ_BYTES = 2**20
# Spreadsheets take `_x0010_` for one character, and openpyxl does not undo the escape for that. XlsxWriter
# takes `<r>...</r>` for its own XML. Written as two runs of text, neither is there to be found.
_BETWEEN_RUNS = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{1,4}_)|(?<=^<)(?=r>)")


class Sheet:
    """Its rows are to be written from the top down."""

    def __init__(self, workbook: Any, name: str) -> None:
        self._workbook, self._formats = workbook, dict[str, Any]()
        self.cells, self.title = workbook.add_worksheet(name), workbook.add_format({"bold": True})
        # As text, a cell stays what it is even after someone has edited it.
        self.text = self.style("@")

    def style(self, number_format: str) -> Any:
        if number_format not in self._formats:
            self._formats[number_format] = self._workbook.add_format({"num_format": number_format})
        return self._formats[number_format]

    def write(self, row: int, column: int, value: object, style: Any = None) -> None:
        if isinstance(value, str):
            self._write_text(row, column, value, style or self.text)
        elif isinstance(value, bool):
            self.cells.write_boolean(row, column, value)
        elif isinstance(value, date | time | timedelta):
            self.cells.write_datetime(row, column, value, style)
        elif value is not None:
            self.cells.write_number(row, column, value, style)

    def _write_text(self, row: int, column: int, value: str, style: Any) -> None:
        if len(runs := _BETWEEN_RUNS.split(value)) == 1:
            self.cells.write_string(row, column, value, style)
        else:
            self.cells.write_rich_string(row, column, *(part for run in runs for part in (style, run)), style)


def workbook_chunks(name: str, fill: Callable[[Sheet], None]) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    with TemporaryDirectory() as scratch, TemporaryFile() as file:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True})
        fill(Sheet(workbook, name))
        workbook.close()
        yield from file_chunks(file)


def file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(_READ_BYTES), b"")
