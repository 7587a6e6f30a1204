"""Exports with the images: each one that has a class, once."""

from collections.abc import Iterator

from fewlabels_core.class_folders import folders_for
from fewlabels_core.csv_text import csv_lines
from fewlabels_core.errors import Conflict
from fewlabels_server.exports.pictures import FileNames, Pictures, picture_of
from fewlabels_server.exports.rows import Row, Rows

Member = tuple[str, bytes]
_MANIFEST = "labels.csv"


def with_a_class(rows: Rows) -> Iterator[Row]:
    return (row for row in rows.images() if row.label)


def class_folders(rows: Rows, wanted: Pictures, verbatim: bool) -> Iterator[Member]:
    folders, names = folders_for(rows.class_indexes, taken=[_MANIFEST]), FileNames()
    table = bytearray(
        csv_lines([("file_name", "label", "source", "confidence", "sha256", "original_path")], True)
    )
    for row in _unchanged(rows):
        data, media_type = picture_of(rows.backend.blobs, row, wanted)
        path = names.path_for(folders[str(row.label)], row, media_type)
        yield path, data
        table += csv_lines(
            [(path, row.label, row.source, row.confidence, row.sha256, row.file_name)], verbatim
        )
    yield _MANIFEST, bytes(table)


def image_folder(rows: Rows, wanted: Pictures) -> Iterator[Member]:
    """All in one folder: `datasets` would take a class folder named `test` for a split."""
    indexes, names = rows.class_indexes, FileNames()
    # `datasets` takes any column whose title ends in `file_name` for another image.
    header = ("file_name", "label", "label_index", "source", "confidence", "sha256", "original_path")
    table = bytearray(csv_lines([header], True))
    for row in _unchanged(rows):
        data, media_type = picture_of(rows.backend.blobs, row, wanted)
        path = names.path_for("train", row, media_type)
        yield path, data
        cells = (
            row.label,
            indexes[str(row.label)],
            row.source,
            row.confidence,
            row.sha256,
            row.file_name,
        )
        table += csv_lines([(path.removeprefix("train/"), *cells)], True)
    yield "train/metadata.csv", bytes(table)
    yield "classes.txt", "".join(f"{name}\n" for name in indexes).encode()


def _unchanged(rows: Rows) -> Iterator[Row]:
    for row in with_a_class(rows):
        if row.label not in rows.class_indexes:
            raise Conflict("The classes changed during the export.")
        yield row
