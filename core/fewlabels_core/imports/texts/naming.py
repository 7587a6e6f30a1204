"""Names the rows of a table. A row's number says little: the table may come again with rows in between."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.imports.texts.rows import TextRow
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.pool.text_names import GIVEN_ORDER
from fewlabels_core.tables import Image, TextName, TextTable
from fewlabels_core.text.paths import text_name

_MADE_UP = re.compile(r"(.*) row \d+(?: \(\d+\))?")


class Earlier(NamedTuple):
    """The names like `tickets row 2` that a project has."""

    # Each with its text's hash, and with its row if this very table brought it.
    names: Sequence[tuple[str, str, int | None]] = ()
    # Older tables with the same stem. Their rows may still be going in.
    namesakes: int = 0


def earlier_names(session: Session, table: TextTable) -> Earlier:
    named = select(TextName.path, Image.sha256, *GIVEN_ORDER).join(Image, Image.id == TextName.image_id)
    named = named.where(TextName.project_id == table.project_id, TextName.path.contains(" row "))
    older = select(TextTable.name).filter_by(project_id=table.project_id).where(TextTable.id < table.id)
    return Earlier(
        [
            (name, sha256, position if arrival == table.id else None)
            for name, sha256, arrival, position in session.execute(named.order_by(*GIVEN_ORDER))
        ],
        sum(_stem(name) == _stem(table.name) for name in session.scalars(older)),
    )


def row_name(row: TextRow, reading: Reading, file_name: str, version: int = 1) -> str:
    made_up = f"{_stem(file_name)} row {row.number}" + (f" ({version})" if version > 1 else "")
    return _own_name(row, reading) or made_up


def row_names(rows: Sequence[TextRow], reading: Reading, file_name: str, earlier: Earlier) -> list[str]:
    """A row without a name takes one that its text has from an earlier state of the table, or a free one."""
    hashes = [text_hash(row.text) if earlier.names and not row.fault else "" for row in rows]
    spare = _spare_names(earlier, _stem(file_name), {one for one in hashes if one})
    placed = {number: name for name, _, number in earlier.names}
    taken = {name for name, _, _ in earlier.names} | {_own_name(row, reading) for row in rows}

    def name_of(row: TextRow, sha256: str) -> str:
        if known := _own_name(row, reading) or placed.get(row.number):
            return known
        if spare.get(sha256):
            return spare[sha256].popleft()
        version = earlier.namesakes + 1
        while (name := row_name(row, reading, file_name, version)) in taken:
            version += 1
        return name

    return list(map(name_of, rows, hashes))


def _spare_names(earlier: Earlier, stem: str, hashes: set[str]) -> dict[str, deque[str]]:
    """By hash. A table of another name is this one too, if either has all the texts of the other."""
    made_up = [
        (found[1], name, sha256)
        for name, sha256, number in earlier.names
        if number is None and (found := _MADE_UP.fullmatch(name))
    ]
    tables, spare = defaultdict[str, set[str]](set), defaultdict[str, deque[str]](deque)
    for table, _, sha256 in made_up:
        tables[table].add(sha256)
    same = {table for table, own in tables.items() if table == stem or own <= hashes or hashes <= own}
    for table, name, sha256 in made_up:
        if table in same:
            spare[sha256].append(name)
    return spare


def _own_name(row: TextRow, reading: Reading) -> str:
    return "" if reading.name_column is None else text_name(row.cells.get(reading.name_column, ""))


def _stem(file_name: str) -> str:
    return text_name(file_name.rpartition(".")[0] or file_name)
