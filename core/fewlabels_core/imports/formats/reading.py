"""The one way in for a file of labels or fields. Its kind is told from its content."""

import shutil
import zipfile
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Literal

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import coco, fiftyone, label_studio, sagemaker, vertex
from fewlabels_core.imports.formats.cvat import cvat_entries
from fewlabels_core.imports.formats.delimited import delimited_rows
from fewlabels_core.imports.formats.entries import Entry, Hints, LabelFile
from fewlabels_core.imports.formats.grids import Opening, open_grid
from fewlabels_core.imports.formats.json_records import Records, list_records, object_records
from fewlabels_core.imports.formats.json_tables import json_table, sole_object, unwrapped
from fewlabels_core.imports.formats.parquet import is_parquet, parquet_records
from fewlabels_core.imports.formats.syntax import Syntax, check_size, is_zip, syntax_of, text_in
from fewlabels_core.imports.formats.table_entries import table_entries
from fewlabels_core.imports.formats.tables import Table, table_of
from fewlabels_core.imports.formats.text import Text
from fewlabels_core.imports.formats.text_tables import text_table
from fewlabels_core.imports.formats.workbooks import workbook_rows

_CVAT_MEMBER = "annotations.xml"


def read_label_file(stream: IO[bytes], hints: Hints, max_bytes: int) -> LabelFile:
    """Its entries are read as they are asked for, and may still raise InvalidInput."""
    notes: list[str] = []
    if is_zip(stream, max_bytes):
        if _holds_cvat(stream):
            return LabelFile("cvat", _zipped_cvat(stream, hints, max_bytes), notes)
        table = _sheet(stream, hints, max_bytes, notes)
        return LabelFile("xlsx", table_entries(table, hints, notes), notes)
    if is_parquet(stream):
        table = json_table(parquet_records(stream, max_bytes, bool(hints.find_text)), hints.is_multi_label)
        return LabelFile("parquet", table_entries(table, hints, notes), notes)
    text = text_in(stream, hints)
    match syntax := syntax_of(text):
        case "xml":
            return LabelFile("cvat", cvat_entries(text, hints), notes)
        case "json":
            return _json_labels(list_records(text), syntax, hints)
        case "jsonl":
            return _json_labels(object_records(text), syntax, hints)
    table = _delimited(stream, text, hints, max_bytes, notes)
    if vertex.is_import_table(table) and not hints.label_column:
        return LabelFile("vertex", vertex.import_table_entries(table), notes)
    return LabelFile("csv", table_entries(table, hints, notes), notes)


def read_table(stream: IO[bytes], hints: Hints, max_bytes: int, notes: list[str]) -> tuple[Table, Syntax]:
    if is_zip(stream, max_bytes):
        return _sheet(stream, hints, max_bytes, notes), "xlsx"
    if is_parquet(stream):
        return json_table(parquet_records(stream, max_bytes)), "parquet"
    text = text_in(stream, hints)
    match syntax := syntax_of(text):
        case "xml":
            raise InvalidInput("The file is XML. Give a table: CSV, TSV, xlsx or JSON Lines.")
        case "json":
            return json_table(list_records(text)), syntax
        case "jsonl":
            return json_table(unwrapped(object_records(text), hints)), syntax
    return _delimited(stream, text, hints, max_bytes, notes), syntax


def _sheet(stream: IO[bytes], hints: Hints, max_bytes: int, notes: list[str]) -> Table:
    if hints.find_text:
        return _of_texts(stream, hints, max_bytes, notes)
    return table_of(workbook_rows(stream, hints, max_bytes, notes), hints, notes)


def _delimited(stream: IO[bytes], text: Text, hints: Hints, max_bytes: int, notes: list[str]) -> Table:
    if hints.find_text:
        return _of_texts(stream, hints, max_bytes, notes)
    return table_of(delimited_rows(text, hints), hints, notes)


def _of_texts(stream: IO[bytes], hints: Hints, max_bytes: int, notes: list[str]) -> Table:
    with open_grid(stream, Opening(hints.encoding, hints.sheet), max_bytes, hints.file_column) as grid:
        return text_table(grid, hints, notes)


def _json_labels(records: Records, syntax: Literal["json", "jsonl"], hints: Hints) -> LabelFile:
    notes: list[str] = []
    if syntax == "jsonl" and (document := sole_object(records)):
        if coco.is_coco(document):
            return LabelFile("coco", coco.coco_entries(document, hints, notes), notes)
        if fiftyone.is_fiftyone(document):
            return LabelFile("fiftyone", fiftyone.fiftyone_entries(document, hints, notes), notes)
        if not label_studio.is_task(document):
            records = unwrapped(records, hints)
    first = next((record for _, record in records() if isinstance(record, dict)), {})
    if label_studio.is_task(first):
        return LabelFile("label-studio", label_studio.task_entries(records, hints), notes)
    if vertex.is_item(first):
        return LabelFile("vertex", vertex.item_entries(records), notes)
    if sagemaker.is_manifest(first, records):
        return LabelFile("sagemaker", sagemaker.manifest_entries(records, hints), notes)
    return LabelFile(syntax, table_entries(json_table(records, hints.is_multi_label), hints, notes), notes)


def _holds_cvat(stream: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(stream) as package:
            return _CVAT_MEMBER in package.namelist()
    except Exception:  # the reader of workbooks names the damage
        return False


def _zipped_cvat(stream: IO[bytes], hints: Hints, max_bytes: int) -> Iterator[Entry]:
    with zipfile.ZipFile(stream) as package, TemporaryFile() as copy:
        check_size(package.getinfo(_CVAT_MEMBER).file_size, max_bytes)
        try:
            with package.open(_CVAT_MEMBER) as member:
                shutil.copyfileobj(member, copy)
        except Exception as error:  # each way of packing has its own
            raise InvalidInput(f"The zip is damaged or cut short: {error}") from error
        yield from cvat_entries(text_in(copy, hints), hints)
