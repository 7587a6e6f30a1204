"""Files of labels and of fields, from their bytes to what they say about a pool."""

import io
import json
import random
import zipfile
from collections.abc import Callable
from typing import Any

from benchmarks.fuzz_targets import Target
from fewlabels_core.imports.field_tables import FieldOptions, fields_in
from fewlabels_core.imports.labels.plan import ImportOptions
from fewlabels_core.imports.labels.planning import read_claims
from fewlabels_core.imports.pool_names import PoolImage
from fewlabels_core.tables import Project, ProjectPool
from fewlabels_core.taxonomy import ClassRow, Taxonomy
from tests.label_files import WRITERS, lines, table, workbook

_PAIRS = [("east/1.jpg", "fox"), ("west/1.jpg", "red deer"), ("west/Käfer.png", "007"), ("2.png", "fox")]
_POOL = [PoolImage(str(n), f"{n:064x}", name) for n, (name, _) in enumerate(_PAIRS)]
_EXPORT = [
    ("file_name", "label", "source", "sha256"),
    *((image.path, label, "person", image.sha256) for image, (_, label) in zip(_POOL, _PAIRS, strict=True)),
]
_TYPED = [
    ("# A survey",),
    ("File", "Folder", "camera", "Class", "captured_at"),
    ("[t]", "[t]", "[t]", "[t]", "date"),
    ("1.jpg", "east", "east", "['fox']", "31.12.2025 14:03"),
    ("1.jpg", "west", "west", "fox|deer", "2 Jan 2026 7:15 pm"),
    ("Käfer", "west", "west", "Fox, red", 45657.5),
]
_MAX_BYTES = 2**26


def _labels(data: bytes) -> object:
    """Of either task, by the length of the file."""
    task = "multi-label" if len(data) % 2 else "single-label"
    taxonomy = Taxonomy([ClassRow("1", "fox", 0, None, False, None)], task)
    return read_claims(_POOL, taxonomy, io.BytesIO(data), ImportOptions(create_classes=True), _MAX_BYTES)


def _fields(data: bytes) -> object:
    return fields_in(
        io.BytesIO(data), Project(pool=ProjectPool(field_names=[])), _POOL, FieldOptions(), _MAX_BYTES
    )


def _texts(*texts: str) -> Callable[[], list[bytes]]:
    return lambda: [text.encode() for text in texts]


def _written(*formats: str) -> list[str]:
    return [WRITERS[format](_PAIRS) for format in formats]


_BOOK, _SHEET = workbook(labels=_TYPED), "xl/worksheets/sheet1.xml"


def _sheets() -> list[bytes]:
    return [zipfile.ZipFile(io.BytesIO(_BOOK)).read(_SHEET)]


def _sheet_labels(data: bytes) -> object:
    """Packed after the damage, or the zip's checksum would keep it from the parser."""
    with zipfile.ZipFile(io.BytesIO(_BOOK)) as book, zipfile.ZipFile(copy := io.BytesIO(), "w") as packed:
        for name in book.namelist():
            packed.writestr(name, data if name == _SHEET else book.read(name))
    return _labels(copy.getvalue())


_ODD: list[Any] = [
    None,
    True,
    -1,
    0.5,
    10**400,
    "",
    "\0",
    "\ud800",
    "x" * 9000,
    [],
    {},
    [[1], {}],
    {"label": []},
]


def _reshaped_labels(data: bytes) -> object:
    """The bytes only choose values to replace, so that the JSON stays whole and reaches its reader."""
    chance = random.Random(data)

    def reshaped(value: Any) -> Any:
        if chance.random() < 0.04:
            return chance.choice(_ODD)
        if isinstance(value, dict):
            return {key: reshaped(item) for key, item in value.items() if chance.random() > 0.02}
        return list(map(reshaped, value)) if isinstance(value, list) else value

    text = chance.choice([*_OF_TOOLS, json.dumps(_RECORDS)])
    values = text.splitlines() if text.endswith("}\n") else [text]
    return _labels(lines(reshaped(json.loads(value)) for value in values).encode())


_OF_TOOLS = _written("label_studio", "coco", "fiftyone", "sagemaker", "vertex")
_RECORDS = [dict(zip(_EXPORT[0], row, strict=True)) for row in _EXPORT[1:]]
_TABLES = [table(_EXPORT), table(_TYPED, delimiter=";"), "2.png 1\n1 2\n", "test,gs://b/2.png,fox\n"]
TARGETS = {
    "CSV": Target(_texts(*_TABLES, *_written("one_hot", "label_studio_csv")), _labels),
    "xlsx": Target(lambda: [_BOOK], _labels),
    "xlsx sheet": Target(_sheets, _sheet_labels),
    "JSON": Target(_texts(lines(_RECORDS), json.dumps(_RECORDS), json.dumps(dict(_PAIRS))), _labels),
    "JSON of other tools": Target(_texts(*_OF_TOOLS), _labels),
    "JSON of the wrong shape": Target(_texts(*_OF_TOOLS), _reshaped_labels),
    "CVAT": Target(_texts(*_written("cvat")), _labels),
    "fields and dates": Target(_texts(table(_TYPED), lines(r | {"n": 1} for r in _RECORDS)), _fields),
}
