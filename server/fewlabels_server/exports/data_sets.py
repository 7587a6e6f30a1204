"""Exports for training: each image or text that has a class, once."""

import io
from collections import defaultdict
from collections.abc import Iterator

from fewlabels_core.errors import Conflict
from fewlabels_core.text.class_folders import folders_for
from fewlabels_core.text.csv_text import csv_lines
from fewlabels_server.exports.loader_table import loader_table, typed_tables
from fewlabels_server.exports.pictures import FileNames, Pictures, picture_of
from fewlabels_server.exports.rows import COLUMNS, TEXT_COLUMN, Row, Rows
from fewlabels_server.exports.tables import arrow_types

Member = tuple[str, bytes]
MANIFEST = "labels.csv"


def with_a_class(rows: Rows) -> Iterator[Row]:
    """One that was labeled after the split was made has no folder to go in."""
    # Among several labels, an image to which none applies teaches as much as any.
    answers = ("class", "none") if rows.project.is_multi_label else ("class",)
    return (row for row in rows.images() if row.answer in answers and (row.part or rows.parts is None))


def require_one_class(rows: Rows) -> None:
    if rows.project.is_multi_label:
        held, other = ("a text", "a dataset") if rows.project.is_text else ("an image", "an imagefolder")
        raise Conflict(f"Class folders cannot hold several labels {held}. Export {other}, or a table.")


def class_folders(rows: Rows, wanted: Pictures, verbatim: bool) -> Iterator[Member]:
    folders = ClassFolderLayout(rows, verbatim)
    for row in unchanged(rows):
        data, media_type = picture_of(rows, row, wanted)
        yield folders.place(row, media_type), data
    yield MANIFEST, bytes(folders.table)


class ClassFolderLayout:
    """Gives each image a path in its class's folder, and a row in the table."""

    def __init__(self, rows: Rows, verbatim: bool) -> None:
        self._folders, self._names = folders_for(rows.class_indexes, taken=[MANIFEST]), FileNames()
        self._verbatim = verbatim
        self.table = bytearray(csv_lines([[*COLUMNS, "original_path", *rows.metadata_columns]], verbatim))

    def place(self, row: Row, media_type: str) -> str:
        path = self._names.path_for(
            "/".join(filter(None, (row.part, self._folders[str(row.label)]))), row, media_type
        )
        self.table += csv_lines(
            [(path, *row[1 : len(COLUMNS)], row.file_name, *row.metadata)], self._verbatim
        )
        return path


def image_folder(rows: Rows, wanted: Pictures, verbatim: bool) -> Iterator[Member]:
    """A folder for each part, and none for a class: `datasets` would take one named `test` for a part."""
    indexes, names, records = rows.class_indexes, FileNames(), defaultdict(list)
    for row in unchanged(rows):
        data, media_type = picture_of(rows, row, wanted)
        path = names.path_for(part := row.part or "train", row, media_type)
        yield path, data
        named = list(row.labels), [indexes[name] for name in row.labels]
        rest = row.source, row.confidence, row.sha256, row.file_name, *row.metadata
        label = named if rows.project.is_multi_label else (each[0] for each in named)
        records[part].append((path.removeprefix(f"{part}/"), *label, *rest))
    if rows.parts is None and not rows.project.is_multi_label:
        name, table = loader_table(rows.metadata_columns, records["train"], indexes, verbatim)
        yield f"train/{name}", table
    else:
        for part, table in typed_tables(rows.metadata_columns, records).items():
            yield f"{part}/metadata.parquet", table
    yield "classes.txt", "".join(f"{name}\n" for name in indexes).encode()


def text_data_set(rows: Rows) -> Iterator[Member]:
    """A Parquet file for each part, which is how `datasets` finds its splits."""
    import pyarrow
    import pyarrow.parquet

    indexes, several, records = rows.class_indexes, rows.project.is_multi_label, defaultdict(list)
    for row in unchanged(rows):
        named = list(row.labels), [indexes[name] for name in row.labels]
        label = named if several else (each[0] for each in named)
        records[row.part or "train"].append((*label, *row[2 : len(COLUMNS)], row.file_name, *row.metadata))
    label_types = [pyarrow.list_(each) if several else each for each in (pyarrow.string(), pyarrow.int64())]
    others = [*COLUMNS[2:], "file_name", *rows.metadata_columns]
    schema = pyarrow.schema(
        zip(("label", "label_index", *others), (*label_types, *arrow_types(rows, others)), strict=True)
    )
    for part, some in records.items():
        table = pyarrow.table(list(map(list, zip(*some, strict=True))), schema=schema)
        first = [TEXT_COLUMN, *(name for name in schema.names if name != TEXT_COLUMN)]
        pyarrow.parquet.write_table(table.select(first), written := io.BytesIO())
        yield f"{part}.parquet", written.getvalue()
    yield "classes.txt", "".join(f"{name}\n" for name in indexes).encode()


def unchanged(rows: Rows) -> Iterator[Row]:
    for row in with_a_class(rows):
        if not rows.class_indexes.keys() >= set(row.labels):
            raise Conflict("The classes changed during the export.")
        yield row
