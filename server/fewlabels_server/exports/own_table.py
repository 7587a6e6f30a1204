"""Finds the table that is to be given back, and the cells that each of its rows gains."""

from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.imports.formats.tables import MAX_COLUMNS
from fewlabels_core.imports.formats.text_tables import MARK
from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.imports.texts.rows import TextRows
from fewlabels_core.imports.texts.storing import newest_tables, table_file
from fewlabels_core.pool.ingest.text_files import is_blank, text_hash
from fewlabels_core.tables import TextTable
from fewlabels_core.text.choices import Choice, NeedsChoice
from fewlabels_server.exports.rows import Row, Rows
from fewlabels_server.exports.tables import values_of

_ROWS_AT_ONCE = 2000


def chosen_table(backend: Backend, project_id: str, wanted: str | None) -> TextTable:
    """By its id, or the newest with that name if it has the texts of the older ones."""
    with backend.read() as session:
        tables = session.scalars(newest_tables(project_id).where(TextTable.row_count.is_not(None))).all()
    if not tables:
        raise Conflict("No table has been loaded into this project. Export CSV, xlsx, JSON Lines or Parquet.")
    found = [table for table in tables if not wanted or wanted in (table.id, table.name)]
    if len({table.name for table in found}) == 1:
        if _replaces(backend, found[0], found[1:]):
            return found[0]
        cause = f"Several tables are named {found[0].name!r}, and the newest lacks texts of an older one."
        choices = [
            Choice(one.id, one.name, f"{one.row_count:,} rows, {one.uploaded_at:%Y-%m-%d %H:%M} UTC")
            for one in found
        ]
        listed = [f"{value} ({about})" for value, _, about in choices]
    else:
        cause = f"There is no table {wanted!r}." if wanted else "This project has several tables."
        newest = {table.name: table for table in reversed(tables)}
        choices = [Choice(name, name, f"{table.row_count:,} rows") for name, table in newest.items()]
        listed = list(map(repr, newest))
    raise NeedsChoice(f"{cause} Give one as table: {', '.join(listed[:20])}.", "table", choices)


def _replaces(backend: Backend, newest: TextTable, older: list[TextTable]) -> bool:
    others = [table for table in older if table.sha256 != newest.sha256]
    held = _hashes(backend, newest) if others else set()
    try:
        return all(_hashes(backend, table) <= held for table in others)
    except NotFound:  # an older file is damaged, and the user may not need it
        return False


def _hashes(backend: Backend, table: TextTable) -> set[str]:
    reading, limit = Reading(**table.reading), backend.settings.max_label_file_bytes
    with table_file(backend, table) as stream, reading.opened(stream, limit) as grid:
        return {
            text_hash(row.text) for row in TextRows(grid, reading) if not (row.fault or is_blank(row.text))
        }


class Additions(NamedTuple):
    # As the other exports call them, and as they are called beside the table's own.
    columns: list[str]
    titles: list[str]
    # By the number of a row in the file. None for a row whose text is not in the pool.
    rows: dict[int, Row | None]
    removed: set[int]
    # Those that are no records at all.
    faults: Collection[int]
    # Of the table: they begin after it.
    width: int

    def cells(self, number: int) -> list[Any]:
        if (row := self.rows.get(number)) is None:
            return [None] * len(self.titles)
        return values_of(row, Row._fields[: 1 + len(self.columns) - len(row.metadata)])[1:]


def additions(rows: Rows, table: TextTable, columns: tuple[str, ...]) -> Additions:
    """`columns` are the first fields of a `Row`. The table has its own way to name a row."""
    reading, limit = Reading(**table.reading), rows.backend.settings.max_label_file_bytes
    found, removed, width = dict[int, Row | None](), set[int](), 0
    with table_file(rows.backend, table) as stream, reading.opened(stream, limit) as grid:
        rest = iter(text_rows := TextRows(grid, reading))
        while some := list(islice(rest, _ROWS_AT_ONCE)):
            hashes = {row.number: "" if row.fault else text_hash(row.text) for row in some}
            living, gone = rows.by_hash(set(hashes.values()))
            found |= {number: living.get(sha256) for number, sha256 in hashes.items() if sha256 not in gone}
            removed |= {number for number, sha256 in hashes.items() if sha256 in gone}
            width = max(width, *(max(row.cells, default=0) + 1 for row in some))
    added = [*columns[1:], *rows.metadata_columns]
    if (width := max(width, max(text_rows.header, default=0) + 1)) + len(added) > MAX_COLUMNS:
        raise Conflict(f"With its labels, the table would have more than {MAX_COLUMNS:,} columns.")
    taken, titles = {title.lower() for title in text_rows.header.values()}, []
    for title in added:
        while title.lower() in taken:
            title = MARK + title
        titles.append(title)
    return Additions(added, titles, found, removed, grid.faults, width)
