"""Tables of labels or fields for a text project, whose rows may name a text by the text itself."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.cells import trimmed
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.grids import Grid
from fewlabels_core.imports.formats.headers import header_among, is_prose
from fewlabels_core.imports.formats.tables import TOP_ROWS, Cells, Row, Table

# What an export adds to a user's table, and the mark on a title that the table has already.
ADDED, MARK = ("label", "source", "confidence", "sha256"), "fewlabels_"


def trimmed_rows(grid: Grid) -> Iterator[Row]:
    for number, cells in grid.rows():
        if found := {column: plain for column, cell in cells.items() if (plain := trimmed(cell))}:
            yield number, found


def text_table(grid: Grid, hints: Hints, notes: list[str]) -> Table:
    """Of CSV or a sheet. The first row is the header, unless it names one of the pool's texts."""
    every = list(trimmed_rows(grid))
    if not every:
        raise InvalidInput("The file is empty.")
    grid.fill_merged(every)
    start = header_among(every[:TOP_ROWS], hints.file_column)
    rows = [row for row in every if row[0] >= start]
    notes += grid.notes + [f"The rows above row {start} were taken for a title."] * (len(rows) < len(every))
    header = {} if _is_data(rows[0][1], rows[1:TOP_ROWS], hints) else rows[0][1]
    return Table(header, [row for row in rows if row[1] != header].__iter__)


def _is_data(first: Cells, below: list[Row], hints: Hints) -> bool:
    def is_known(cell: str) -> bool:
        return hints.knows_image(cell) or bool(hints.find_text and hints.find_text(cell))

    naming = {column for _, cells in below for column, cell in cells.items() if is_known(cell)} or first
    # A pool may well hold the text "text", or "comment".
    has_titles = {"text", *ADDED} & {cell.lower() for cell in first.values()}
    known = [cell for column in naming if is_known(cell := first.get(column, ""))]
    return any(map(is_prose, known)) if has_titles else bool(known)


def added_columns(header: Cells) -> Cells | None:
    """If it is an export's: the titles from those that the export added on, without their marks."""
    bare = {column: title.rpartition(MARK)[2] for column, title in sorted(header.items())}
    for start in reversed(bare):
        if tuple(bare.get(start + step) for step in range(len(ADDED))) == ADDED:
            return dict(islice(bare.items(), list(bare).index(start), None))
    return None


def hash_column(added: Cells) -> int:
    return list(added)[ADDED.index("sha256")]


def keep_our_labels(table: Table, hints: Hints) -> Hints:
    """In an export, the user's own columns may have any title, such as `label` or `answer`."""
    if not (ours := added_columns(table.header)):
        return hints
    (label, *_), sha256 = ours, hash_column(ours)
    if hints.label_column and table.find(hints.label_column) != label:
        # What the export says of its labels is not said of the user's.
        own = {column: title for column, title in table.header.items() if column not in range(label, sha256)}
        table.keep_only(own)
        return hints
    named = (
        table.find(hints.file_column) if hints.file_column else 0 if table.title(0) == "file_name" else None
    )
    # Fields follow the text.
    end = next((column for column, title in ours.items() if title == "text"), max(ours) + 1)
    kept = {column: title for column, title in ours.items() if column < end}
    table.keep_only(kept if named is None else {named: table.title(named)} | kept)
    return replace(hints, label_column=None)
