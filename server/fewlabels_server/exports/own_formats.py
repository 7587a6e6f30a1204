"""Writes a user's table again in its own format, with more columns and without the rows of removed texts."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

from fewlabels_core.imports.formats.cells import NUMBER
from fewlabels_core.imports.formats.dialects import NO_SEPARATOR, records
from fewlabels_core.imports.formats.grids import Grid
from fewlabels_core.imports.formats.json_records import list_records
from fewlabels_core.imports.formats.workbook_copy import unmarked
from fewlabels_core.imports.formats.workbooks import sheet_cells
from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.imports.texts.storing import table_file
from fewlabels_core.tables import TextTable
from fewlabels_core.text.csv_text import escaped_prose
from fewlabels_core.text.encodings import marked_encoding
from fewlabels_server.exports.own_table import Additions
from fewlabels_server.exports.rows import Rows
from fewlabels_server.exports.sheets import Sheet, file_chunks, workbook_chunks
from fewlabels_server.exports.tables import arrow_types

_ROWS_AT_ONCE = 2000
_NOT_IN_A_SHEETS_NAME = re.compile(r"[][:*?/\\]|^'|'$")


def table_chunks(rows: Rows, table: TextTable, added: Additions, verbatim: bool) -> Iterator[bytes]:
    reading = Reading(**table.reading)
    with table_file(rows.backend, table) as stream:
        # A spreadsheet that saved a mark, or another encoding, needs the mark to open UTF-8.
        if reading.format == "csv" and (marked_encoding(stream.read(4)) or reading.encoding):
            yield codecs.BOM_UTF8
        with reading.opened(stream, rows.backend.settings.max_label_file_bytes) as grid:
            match reading.format:
                case "csv":
                    yield from _joined(_csv_lines(grid, reading, added, verbatim))
                case "jsonl":
                    yield from _joined(_json_lines(grid, added))
                case "json":
                    yield from _joined(_json_list(grid, added))
                case "xlsx":
                    name = _NOT_IN_A_SHEETS_NAME.sub("_", (reading.sheet or "texts")[:31])
                    yield from workbook_chunks(name, lambda sheet: _fill(sheet, grid, reading, added))
                case "parquet":
                    yield from _parquet(stream, rows, added)


def _joined(lines: Iterator[str]) -> Iterator[bytes]:
    while some := list(islice(lines, _ROWS_AT_ONCE)):
        yield "".join(some).encode()


def _made_up_header(reading: Reading, added: Additions) -> list[str]:
    """For a table that has none. Without it, nothing would tell an import which labels are a machine's."""
    own = ["text" if at == reading.text_column else f"column_{at + 1}" for at in range(added.width)]
    return [*own, *added.titles]


def _csv_lines(grid: Grid, reading: Reading, added: Additions, verbatim: bool) -> Iterator[str]:
    assert reading.dialect
    separator = reading.dialect.separator.replace(NO_SEPARATOR, ",")
    writer = csv.writer(written := io.StringIO(), delimiter=separator)

    def line(cells: Iterable[object]) -> str:
        written.seek(0)
        written.truncate()
        writer.writerow(cells if verbatim else (_no_formula(cell, separator) for cell in cells))
        return written.getvalue()

    if not reading.has_header:
        yield line(_made_up_header(reading, added))
    for number, cells in records(grid.source, reading.dialect):
        own = (cells + [""] * added.width)[: added.width]
        if number == reading.first_row and reading.has_header:
            yield line([*own, *added.titles])
        elif number in added.rows or (number > reading.first_row and cells and number not in added.removed):
            yield line([*own, *added.cells(number)])
        elif number not in added.removed:
            yield line(cells)


def _no_formula(cell: object, separator: str) -> object:
    is_text = isinstance(cell, str) and not NUMBER.fullmatch(cell.removesuffix("%"))
    return escaped_prose(str(cell), separator) if is_text else cell


def _json_lines(grid: Grid, added: Additions) -> Iterator[str]:
    """Each line keeps its own spelling, so that no number is rounded."""
    with grid.source.opened() as stream:
        for number, line in enumerate(stream, start=1):
            if number in added.removed:
                continue
            bare = line.removeprefix("\ufeff").strip().removesuffix(",").rstrip()
            if number in added.rows and number not in added.faults:
                more = json.dumps(dict(zip(added.titles, added.cells(number), strict=True)))
                bare = f"{bare[:-1]}, {more[1:]}" if bare[1:-1].strip() else more
            yield f"{bare}\n"


def _json_list(grid: Grid, added: Additions) -> Iterator[str]:
    opening = "["
    for number, record in list_records(grid.source)():
        if number not in added.removed:
            if isinstance(record, dict):
                record |= dict(zip(added.titles, added.cells(number), strict=True))
            yield f"{opening}\n{_json(record)}"
            opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def _json(value: object) -> str:
    """`json.dumps` can write a decimal only as a float, which rounds it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_json, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def _fill(sheet: Sheet, grid: Grid, reading: Reading, added: Additions) -> None:
    """With each cell's value and number format. A formula comes as what it gave."""
    sheet.cells.set_column(reading.text_column, reading.text_column, 80)
    shift = -1 if reading.has_header else 0
    for column, title in enumerate(() if reading.has_header else _made_up_header(reading, added)):
        sheet.write(0, column, title, sheet.title)
    for number, cells in sheet_cells(grid.source, []):
        if number in added.removed:
            shift -= 1
            continue
        is_header = reading.has_header and number == reading.first_row
        for cell in cells:
            if isinstance(value := cell.value, str):
                sheet.write(
                    number + shift, cell.column - 1, unmarked(value), sheet.title if is_header else None
                )
            elif value is not None:
                sheet.write(number + shift, cell.column - 1, value, sheet.style(cell.number_format))
        for column, value in enumerate(added.titles if is_header else added.cells(number), start=added.width):
            sheet.write(number + shift, column, value, sheet.title if is_header else None)


def _parquet(stream: IO[bytes], rows: Rows, added: Additions) -> Iterator[bytes]:
    import pyarrow
    import pyarrow.parquet

    source, first = pyarrow.parquet.ParquetFile(stream), 1
    fields = list(map(pyarrow.field, added.titles, arrow_types(rows, added.columns)))
    schema = pyarrow.schema([*source.schema_arrow, *fields], source.schema_arrow.metadata)
    with TemporaryFile() as file:
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for batch in source.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                numbers = range(first, first := first + batch.num_rows)
                columns = zip(*map(added.cells, numbers), strict=True)
                more = [
                    pyarrow.array(cells, field.type) for cells, field in zip(columns, fields, strict=True)
                ]
                whole = pyarrow.record_batch([*batch.columns, *more], schema=schema)
                writer.write_batch(whole.filter(pyarrow.array([n not in added.removed for n in numbers])))
        yield from file_chunks(file)
