"""All that a table brings to a pool, in the order in which it is to go in."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.field_tables import FieldOptions, field_reader, field_title
from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import Nested
from fewlabels_core.imports.formats.grids import Grid
from fewlabels_core.imports.formats.tables import Table
from fewlabels_core.imports.texts.naming import Earlier, row_names
from fewlabels_core.imports.texts.reading import Reading, label_columns
from fewlabels_core.imports.texts.rows import TextRow, TextRows
from fewlabels_core.pool.fields import CAPTURED_AT, MAX_FIELDS
from fewlabels_core.pool.ingest.text_files import is_blank

_LISTED_COLUMNS = 20


class Listed(NamedTuple):
    # In the file.
    row: int
    name: str
    text: str
    fields: dict[str, str]
    fault: str | None


def list_texts(
    grid: Grid,
    reading: Reading,
    file_name: str,
    known_fields: Sequence[str],
    label_column: str | None,
    earlier: Earlier,
) -> tuple[list[Listed], list[str]]:
    """With notes on how it was read. `known_fields` are those that the project has, or is about to get."""
    rows = list(found := TextRows(grid, reading))
    grid.fill_merged([(row.number, row.cells) for row in rows])
    table = Table(found.header, ((row.number, row.cells) for row in rows[:1]).__iter__)
    table.columns = sorted(
        {*found.header, *(column for row in rows if not row.fault for column in row.cells)}
    )
    notes = [f"The texts are those in {table.named(reading.text_column)}.", *grid.notes]
    taken = {
        reading.text_column,
        reading.name_column,
        *(label_columns(table, label_column) if label_column else ()),
    }
    columns = [column for column in table.columns if column not in taken]
    fields = _fields([row for row in rows if not row.fault], table, columns, list(known_fields), notes)
    if not label_column and (labels := [c for c in columns if titles.label_word(table.title(c)) == "label"]):
        notes.append(
            f"{table.named(labels[0])} was not imported as labels. "
            "To import it, add the table again with it as the label column."
        )
    named = zip(rows, row_names(rows, reading, file_name, earlier), strict=True)
    listed = [
        Listed(row.number, name, row.text, fields.get(row.number, {}), row.fault) for row, name in named
    ]
    return _mixed(listed), notes


def _mixed(rows: list[Listed]) -> list[Listed]:
    """Tables are sorted, and labeling begins with the first batch, which has to be a sample of them all.

    Rows that repeat a text come last, so that its first row gives a text its name and its fields.
    """
    firsts: dict[str, Listed] = {}
    rest = [
        row for row in rows if row.fault or is_blank(row.text) or firsts.setdefault(row.text, row) is not row
    ]
    return [*random.sample(list(firsts.values()), len(firsts)), *rest]


def _fields(
    rows: Sequence[TextRow], table: Table, columns: Sequence[int], names: list[str], notes: list[str]
) -> dict[int, dict[str, str]]:
    """By the row's number. A column is taken whole or not at all."""
    found: dict[int, dict[str, str]] = {row.number: {} for row in rows}
    used: set[str] = set()
    left_out = []
    for column in columns:
        try:
            if not table.title(column):
                raise InvalidInput("It has no title.")
            if (name := field_title(table.title(column), names)) in used:
                raise InvalidInput("An earlier column has the same title.")
            if name not in (*names, CAPTURED_AT) and len(names) >= MAX_FIELDS:
                raise InvalidInput(f"A project can have at most {MAX_FIELDS} fields.")
            values = _values(name, {row.number: cell for row in rows if (cell := row.cells.get(column))})
        except InvalidInput as error:
            left_out.append(f"{table.named(column)} is no field, and is kept for the table's export. {error}")
            continue
        used.add(name)
        names += [name] if values and name not in (*names, CAPTURED_AT) else []
        for number, own in found.items() if values else ():
            own[name] = values.get(number, "")
    notes += left_out[:_LISTED_COLUMNS]
    if more := len(left_out[_LISTED_COLUMNS:]):
        notes.append(f"So it is with {more:,} more columns.")
    return found


def _values(name: str, cells: dict[int, str]) -> dict[int, str]:
    if any(isinstance(cell, Nested) and cell.labels is None for cell in cells.values()):
        raise InvalidInput("It holds objects.")
    plain = {number: text for number, cell in cells.items() if (text := cell.strip())}
    read = cache(field_reader(name, list(plain.values()), FieldOptions(), is_exact=False))
    return {number: value for number, cell in plain.items() if (value := read(cell))}
