"""Exports with a row for each path."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any

from fewlabels_core.text.csv_text import csv_lines
from fewlabels_server.exports.rows import WITH_PROVENANCE, Row, Rows
from fewlabels_server.exports.sheets import Sheet, file_chunks, workbook_chunks


def values_of(row: Row, columns: Sequence[str]) -> list[Any]:
    """`columns` are the row's first fields. Its metadata follows them."""
    return [
        value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for value in (*row[: len(columns)], *row.metadata)
    ]


def as_csv(rows: Rows, columns: Sequence[str], verbatim: bool) -> Iterator[bytes]:
    yield csv_lines([[*columns, *rows.metadata_columns]], verbatim)
    for chunk in rows.chunks():
        yield csv_lines((values_of(row, columns) for row in chunk), verbatim)


def as_json_lines(rows: Rows) -> Iterator[bytes]:
    keys = [*WITH_PROVENANCE, *rows.metadata_columns]
    for chunk in rows.chunks():
        records = (dict(zip(keys, values_of(row, WITH_PROVENANCE), strict=True)) for row in chunk)
        # Escaped, because some readers take Unicode's line separators for the end of a line.
        yield "".join(f"{json.dumps(record)}\n" for record in records).encode()


def as_workbook(rows: Rows, columns: Sequence[str]) -> Iterator[bytes]:
    def fill(sheet: Sheet) -> None:
        sheet.cells.set_column(0, 0, 48, sheet.text)
        sheet.cells.set_column(1, 1, 24, sheet.text)
        sheet.cells.set_column(2, len(columns) + len(rows.metadata_columns) - 1, 14)
        sheet.cells.freeze_panes(1, 0)
        for column, name in enumerate([*columns, *rows.metadata_columns]):
            sheet.write(0, column, name, sheet.title)
        for number, row in enumerate(rows, start=1):
            for column, value in enumerate(values_of(row, columns)):
                sheet.write(number, column, value)

    return workbook_chunks("labels", fill)


def as_parquet(rows: Rows, columns: Sequence[str]) -> Iterator[bytes]:
    import pyarrow
    import pyarrow.parquet

    names = [*columns, *rows.metadata_columns]
    schema = pyarrow.schema(zip(names, arrow_types(rows, names), strict=True))
    with TemporaryFile() as file:
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for chunk in filter(None, rows.chunks()):
                cells = zip(*(values_of(row, columns) for row in chunk), strict=True)
                writer.write_table(pyarrow.table(list(map(list, cells)), schema=schema))
        yield from file_chunks(file)


def arrow_types(rows: Rows, columns: Sequence[str]) -> list[str]:
    """Stated, because a column that is empty so far shows none."""
    numbers = {"confidence": "float64", **dict.fromkeys(("model_version", *rows.whole_numbers), "int64")}
    return [numbers.get(name, "string") for name in columns]
