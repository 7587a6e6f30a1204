"""xlsx files, with each cell as the spreadsheet shows it."""

import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time, timedelta
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from defusedxml import ElementTree as Defused

from fewlabels_core.errors import FewlabelsError, InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.tables import TOP_ROWS, Row, Rows, filled, is_header, names_an_image
from fewlabels_core.imports.formats.unpacking import Unpacking
from fewlabels_core.imports.formats.workbook_copy import prepared_copy, unmarked
from fewlabels_core.text.choices import Choice, NeedsChoice

_PLAIN_FORMAT = re.compile(r"(0{1,30})(?:\.(0{1,30}))?")
_MAX_MERGED_PER_ROW = 50

warnings.filterwarnings("ignore", module=r"openpyxl\.")


def workbook_rows(stream: IO[bytes], hints: Hints, max_bytes: int, notes: list[str]) -> Rows:
    unpacking = Unpacking.of(stream, max_bytes)
    with opened_sheets(stream, max_bytes) as sheets:
        title = _choose_sheet(sheets, hints)
        if len(sheets) > 1:
            notes.append(f"Only the sheet {title!r} was read.")
        merged: list[Any] = []
        rows = list(unpacking.bounded(sheet_rows(sheets[title], merged)))
        fill_down(rows, merged)
        return rows.__iter__


@contextmanager
def opened_sheets(stream: IO[bytes], max_bytes: int) -> Iterator[dict[str, Any]]:
    """By their titles."""
    with ExitStack() as opened:
        copy = opened.enter_context(TemporaryFile())
        with _naming_damage():
            with zipfile.ZipFile(stream) as package:
                _check_package(package, max_bytes)
                prepared_copy(package, copy)
            workbook = _load(copy)
            opened.callback(workbook.close)
        if not workbook.worksheets:
            raise InvalidInput("The workbook has no sheet with cells.")
        yield {unmarked(sheet.title): sheet for sheet in workbook.worksheets}


def _load(copy: IO[bytes]) -> Any:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

    item, run, text = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "r", "t"))

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """openpyxl makes objects of each string and its style, which takes twice as long."""
            if (part := self.package.find(SHARED_STRINGS)) is None:  # type: ignore[no-untyped-call]
                return
            for node in _elements(partial(self.archive.open, part.PartName[1:]), item):
                parts = (each.findtext(text, "") for each in (node, *node.findall(run)))
                self.shared_strings.append("".join(parts))

    reader = Reader(copy, read_only=True, data_only=True, keep_links=False)
    reader.read()
    return reader.wb


def _elements(opening: Callable[[], IO[bytes]], *tags: str) -> Iterator[Any]:
    """defusedxml is slow, so it reads only up to the root. No entity can be declared after that."""
    with opening() as source:
        next(Defused.iterparse(source, ["start"], forbid_dtd=True))
    with opening() as source:
        for _, element in iterparse(source):
            if element.tag in tags:
                yield element
                element.clear()


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except (FewlabelsError, MemoryError):
        raise
    except Exception as error:  # the zip and XML readers raise almost any type on damaged data
        raise InvalidInput(f"The workbook is damaged or cut short: {error}") from error


def _check_package(package: zipfile.ZipFile, max_bytes: int) -> None:
    if not any(name.startswith("xl/") and name.endswith(".xml") for name in package.namelist()):
        raise InvalidInput("The file is a zip, but no xlsx workbook. Save the labels as xlsx or CSV.")
    if sum(member.file_size for member in package.infolist()) > max_bytes:
        raise TooLarge(
            f"The workbook unpacks to more than {max_bytes:,} bytes (FEWLABELS_MAX_LABEL_FILE_BYTES)."
        )


def _choose_sheet(sheets: dict[str, Any], hints: Hints) -> str:
    def fit(title: str) -> tuple[bool, bool, bool, bool]:
        top = [cells for _, cells in islice(sheet_rows(sheets[title], []), TOP_ROWS)]
        has_images = any(names_an_image(cells.values(), hints) for cells in top)
        has_header = any(is_header(cells, hints) for cells in top)
        return has_images, sheets[title].sheet_state == "visible", has_header, bool(top)

    if hints.sheet:
        return require_sheet(sheets, hints.sheet)
    return max(sheets, key=fit) if len(sheets) > 1 else next(iter(sheets))


def require_sheet(sheets: dict[str, Any], wanted: str) -> str:
    if wanted not in sheets:
        message = f"There is no sheet {wanted!r}. The file has {', '.join(map(repr, sheets))}."
        raise NeedsChoice(message, "sheet", (Choice(title, title, "") for title in sheets))
    return wanted


def sheet_rows(sheet: Any, merged: list[Any], exact: bool = False) -> Iterator[Row]:
    """`exact` leaves the spaces around a cell's text."""
    for number, cells in sheet_cells(sheet, merged):
        with _naming_damage():
            texts = sorted((cell.column - 1, _shown(cell)) for cell in cells)
        if found := {column: text for column, text in texts if text} if exact else filled(texts):
            yield number, found


def sheet_cells(sheet: Any, merged: list[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Only the cells that the file holds: `iter_rows` makes up every empty one between them."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import MERGE_TAG, ROW_TAG, WorkSheetParser
    from openpyxl.worksheet.cell_range import CellRange

    book = sheet.parent
    parser = WorkSheetParser(
        sheet, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
    )
    with _naming_damage():
        for element in _elements(sheet._get_source, ROW_TAG, MERGE_TAG):
            if element.tag == MERGE_TAG:
                merged += (CellRange(area.get("ref")) for area in element)
                continue
            number, cells = parser.parse_row(element)
            parser.row_dimensions.clear()
            yield number, [ReadOnlyCell(sheet, **cell) for cell in cells]


@_naming_damage()
def fill_down(rows: list[Row], merged: list[Any]) -> None:
    """A cell that is merged with those below it stands in each of their rows."""
    numbers, left = [number for number, _ in rows], _MAX_MERGED_PER_ROW * len(rows)
    for area in merged:
        first, end = bisect_left(numbers, area.min_row), bisect_right(numbers, area.max_row)
        if (left := left - (end - first)) < 0:
            raise InvalidInput("The sheet has too many merged cells. Save it as CSV.")
        if end - first > 1 and numbers[first] == area.min_row:
            column = area.min_col - 1
            for _, cells in rows[first + 1 : end] if column in rows[first][1] else ():
                cells[column] = rows[first][1][column]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unmarked(value or "")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        # A time is stored as a fraction of a day, which can fall just short of its second.
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
        return value.date().isoformat() if value.time() == time() else str(value)
    if isinstance(value, int | float):
        # 007 and 1.10 are stored as 7 and 1.1, with a format that pads them.
        if padded := _PLAIN_FORMAT.fullmatch(cell.number_format or ""):
            return f"{value:0{len(padded[0])}.{len(padded[2] or '')}f}"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    return str(value)
