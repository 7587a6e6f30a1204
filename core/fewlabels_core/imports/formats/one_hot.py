"""Tables with a column for each class, and a mark in those that apply."""

import re
from collections.abc import Sequence

from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import NUMBER
from fewlabels_core.imports.formats.entries import Entry, Hints
from fewlabels_core.imports.formats.tables import Cells, Table

_ON = re.compile(
    r"[1\uff11]([.,]0*)?(e[+-]?0+)?|true|yes|y|x|wahr|ja|vrai|oui|[\u00d7\u2713\u2714\u25cb]", re.IGNORECASE
)
_OFF = re.compile(r"[0\uff10]([.,]0*)?(e[+-]?\d+)?|false|no|n|falsch|nein|faux|non|-", re.IGNORECASE)
_MINUS_ONE = re.compile(r"[-\u2212][1\uff11]([.,]0*)?(e[+-]?0+)?", re.IGNORECASE)
_UNSURE = re.compile(r"\?|u|unsure|uncertain|unknown|maybe|#?n/?a|nan|null", re.IGNORECASE)
# Roboflow's column for images that have no class.
_NO_CLASS = ("unlabeled", "unlabelled")


def is_on(cell: str) -> bool:
    return bool(_ON.fullmatch(cell))


def is_off(cell: str) -> bool:
    return bool(_OFF.fullmatch(cell))


def is_unsure(cell: str) -> bool:
    return bool(_MINUS_ONE.fullmatch(cell) or _UNSURE.fullmatch(cell))


def is_mark(cell: str) -> bool:
    return bool(_ON.fullmatch(cell) or _OFF.fullmatch(cell) or _MINUS_ONE.fullmatch(cell))


def holds_marks(table: Table, column: int) -> bool:
    """A few other values do not hide the column: their rows are refused."""
    is_numeric = table.share(column, lambda cell: is_mark(cell) or NUMBER.fullmatch(cell)) == 1
    marks, sure = (
        table.count(column, is_mark),
        table.values[column].total() - table.count(column, _UNSURE.fullmatch),
    )
    return column in table.header and marks >= max(1, sure * (0.5 if is_numeric else 0.75))


def marks_per_row(table: Table, columns: Sequence[int]) -> list[int]:
    wanted = set(columns)
    return [
        sum(column in wanted and bool(_ON.fullmatch(cell)) for column, cell in cells.items())
        for cells in table.sample
    ]


class OneHot:
    def __init__(
        self, table: Table, columns: Sequence[int], hints: Hints, notes: list[str], is_export: bool = False
    ) -> None:
        names = [table.title(column) or str(column + 1) for column in columns]
        # pandas puts the column's old title before each class.
        prefix = re.split(r"(?<=[_.:= ])", names[0])[0]
        is_shared = all(name.startswith(prefix) and name != prefix for name in names)
        if is_export:
            names = [name.removeprefix("class=") for name in names]
        elif is_shared and titles.label_word(prefix):
            names = [name.removeprefix(prefix) for name in names]
        self._classes, self._is_multi_label = dict(zip(columns, names, strict=True)), hints.is_multi_label
        self._no_class = {
            c for c, name in self._classes.items() if name.lower() in _NO_CLASS and not is_export
        }
        # Beside 0 it means "unsure".
        self._minus_is_off = not any(table.count(column, _OFF.fullmatch) for column in columns)
        self._empty_is_off = False
        if hints.is_multi_label and not is_export:
            self._read_the_marks(table, hints.complete, notes)

    def labeled(self, entry: Entry, cells: Cells) -> Entry:
        labels, absent = list[str](), list[str]()
        for column, cell in cells.items():
            if (name := self._classes.get(column)) is None:
                continue
            if _OFF.fullmatch(cell) or (self._minus_is_off and _MINUS_ONE.fullmatch(cell)):
                absent += [name] * (column not in self._no_class)
            elif _ON.fullmatch(cell):
                labels += [name] * (column not in self._no_class)
            elif not (self._is_multi_label and is_unsure(cell)):
                return entry.faulty(f"it has {cell!r} under {name!r}, where a class's column takes 0 or 1")
        entry = entry._replace(is_one_name=True)
        if not self._is_multi_label:
            return entry.labeled(labels)
        if not labels and any(is_on(cells.get(column, "")) for column in self._no_class):
            return entry._replace(is_unanswered=True)
        is_empty = self._classes.keys().isdisjoint(cells)
        if self._empty_is_off:
            absent += [
                name for c, name in self._classes.items() if c not in cells and c not in self._no_class
            ]
        entry = entry._replace(absent=tuple(absent), is_unanswered=not (self._empty_is_off and is_empty))
        return entry.listing(labels) if not is_empty and (labels or absent) else entry

    def _read_the_marks(self, table: Table, complete: bool | None, notes: list[str]) -> None:
        """From every row: one 0 shows that an empty cell is something else."""
        marks = {cells.get(column, "") for _, cells in table.rows() for column in self._classes}
        has_off, has_minus = any(map(is_off, marks)), any(map(_MINUS_ONE.fullmatch, marks))
        self._minus_is_off = not has_off and "" not in marks
        self._empty_is_off = not has_off and not has_minus if complete is None else complete
        if "" in marks and complete is None:
            ticks = (
                "The table has only ticks, so an empty cell beside one is no. If not, set complete to false."
            )
            notes.append(
                ticks if self._empty_is_off else "An empty cell is unknown. If it is no, choose complete."
            )
        if has_minus:
            notes.append(f"-1 is read as {'no' if self._minus_is_off else 'unknown'}.")
