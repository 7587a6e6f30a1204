"""JSON objects as the rows of a table, with their keys as its header."""

from collections.abc import Iterator
from typing import Any

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.cells import cell_of, text_of
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.json_records import Records, not_an_object, objects
from fewlabels_core.imports.formats.tables import MAX_COLUMNS, Row, Table
from fewlabels_core.text.paths import has_image_ending

_NO_OBJECTS = "The file holds no JSON objects. Give one on each line, or a list of them."


def json_table(records: Records, keeps_lists: bool = False) -> Table:
    columns: dict[str, int] = {}
    header: dict[int, str] = {}
    faults: dict[int, str] = {}

    def rows() -> Iterator[Row]:
        for row, record in records():
            if not isinstance(record, dict):
                faults[row] = not_an_object(row, record).label
                continue
            for key in () if record.keys() <= columns.keys() else record:
                header[columns.setdefault(key, len(columns))] = key.strip() or "''"
            if len(columns) > MAX_COLUMNS:
                raise InvalidInput(f"The JSON has more than {MAX_COLUMNS:,} different keys.")
            cells = ((columns[key], cell_of(value, keeps_lists)) for key, value in record.items())
            yield row, {column: cell for column, cell in cells if cell}

    table = Table(header, rows)  # which reads them once, and so fills the header
    if not header:
        raise InvalidInput(_NO_OBJECTS)
    table.faults = faults
    return table


def unwrapped(records: Records, hints: Hints) -> Records:
    """A file that is one object may hold its records in a list, or have images or classes as its keys."""
    if (document := sole_object(records)) is None:
        return records

    def is_image(name: Any) -> bool:
        return has_image_ending(text_of(name)) or hints.knows_image(text_of(name))

    found: list[Any] = [document]
    lists = [value for value in document.values() if objects(value)]
    if any(has_image_ending(text_of(value)) for value in document.values()):
        return records
    if 2 * sum(map(is_image, document)) > len(document) or any(map(has_image_ending, document)):
        found = [
            (value if isinstance(value, dict) else {"label": value}) | {"file_name": name}
            for name, value in document.items()
        ]
    elif lists:
        found = max(lists, key=lambda items: any(map(is_image, objects(items)[0].values())))
    elif all(isinstance(names, list) and all(map(is_image, names[:1])) for names in document.values()):
        found = [{"file_name": name, "label": label} for label, names in document.items() for name in names]
    return list(enumerate(found, start=1)).__iter__


def sole_object(records: Records) -> dict[str, Any] | None:
    found = records()
    (_, first), second = next(found, (0, None)), next(found, None)
    return first if isinstance(first, dict) and second is None else None
