"""Where a table keeps a row's labels: in cells, in a column for each class or level, or pair by pair."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import Lineage, Nested, labels_in
from fewlabels_core.imports.formats.entries import Entry, Hints
from fewlabels_core.imports.formats.image_columns import ImageColumns, cell
from fewlabels_core.imports.formats.label_columns import is_export, label_columns
from fewlabels_core.imports.formats.one_hot import OneHot, holds_marks, is_off, is_on, is_unsure
from fewlabels_core.imports.formats.ranks import Ranks, rank_columns
from fewlabels_core.imports.formats.tables import Cells, Table
from fewlabels_core.taxonomy import JOINER
from fewlabels_core.text.choices import Choice

_PLURALS = ("labels", "tags", "classes", "categories")
# Of a column that says whether the row's class applies.
_VERDICT = re.compile(
    r"(is|has|label|class)?(present|presence|applies|value|answer|yes|yesno|positive|verdict|label|target)"
)
_NO_COLUMN = "none"


class Layout(NamedTuple):
    columns: Sequence[int]
    # Completes "labels by".
    described: str
    labeled: Callable[[Entry, Cells], Entry]


def layout_of(
    table: Table, hints: Hints, images: ImageColumns, is_label_studio: bool, notes: list[str]
) -> Layout:
    columns = label_columns(table, hints, images)
    named = ", ".join(map(table.named, columns))
    are_marks = all(holds_marks(table, column) for column in columns if table.values[column])
    if len(columns) > 1 and not are_marks and not _has_marks(table, columns):
        if not hints.is_multi_label or set(columns) <= set(rank_columns(table.header)):
            return Layout(columns, f"the levels {named}", _by_levels(Ranks(table.header, columns)))
        return Layout(columns, named, _InCells(table, hints, columns, is_label_studio).labeled)
    is_class = hints.is_multi_label and are_marks and _is_a_class(table.title(columns[0]), hints)
    if len(columns) > 1 or is_class:
        one_hot = OneHot(table, columns, hints, notes)
        described = f"a column for each of {len(columns)} classes" if len(columns) > 1 else named
        return Layout(columns, described, one_hot.labeled)
    cells = _InCells(table, hints, columns, is_label_studio)
    if is_export(table, images):
        return _of_an_export(table, hints, Layout(columns, named, cells.labeled), notes)
    if hints.is_multi_label and (verdict := _verdict_column(table, hints, images, columns[0])) is not None:
        described = f"{named}, with yes or no in {table.named(verdict)}"
        return Layout([*columns, verdict], described, _by_verdict(cells, verdict))
    return Layout(cells.columns, named, cells.labeled)


class _InCells:
    def __init__(self, table: Table, hints: Hints, columns: Sequence[int], is_label_studio: bool) -> None:
        self._hints, self._is_label_studio, self.columns = hints, is_label_studio, list(columns)
        title = titles.key(table.title(columns[0]))
        self._separator = _separator(table, columns[0], hints)
        # In a CSV file, labels with commas and without quotes spill over into further cells.
        if hints.is_multi_label and title.endswith(_PLURALS) and columns[0] == max(table.header):
            self.columns += [column for column in table.columns if column > columns[0]]

    def labeled(self, entry: Entry, cells: Cells) -> Entry:
        labels: list[str] = []
        is_listed = False
        for column in self.columns:
            if label := cells.get(column):
                if (found := self._labels_in(label, entry)) is None:
                    return entry.faulty("its label holds boxes or other data")
                labels += found
                is_listed = isinstance(label, Nested) or (label[-1] in "]})" and found != [label])
        if not self._hints.is_multi_label:
            return entry.labeled(labels)
        entry = entry._replace(is_one_name=True, voice=None) if is_listed else entry
        return entry.listing(labels) if is_listed and not entry.is_machine else entry.labeled(labels)

    def _labels_in(self, label: str, entry: Entry) -> list[str] | None:
        found, hints = labels_in(label), self._hints
        if found == [label] and self._separator:
            found = [part.strip() for part in self._separator.split(label)]
        if found != [label] and not isinstance(label, Nested):
            is_name = hints.verbatim or (entry.is_ours and not self._is_label_studio)
            return [label] if is_name or hints.knows_class(label) else found
        return found


def _separator(table: Table, column: int, hints: Hints) -> re.Pattern[str] | None:
    """Under a title in the plural, a comma lists labels. So does a space between tags that recur."""
    title, cells = titles.key(table.title(column)), table.values[column]
    words = Counter(word for cell in cells for word in set(cell.split()))
    are_words = title == "tags" and max(words.values(), default=0) > 1
    if hints.is_multi_label:  # the whole file shows what its other separators are
        is_plain = not any(re.search("[|;,>]", cell) for cell in cells)
        has_long_names = any(" " in cell and hints.knows_class(cell) for cell in cells)
        return re.compile(r"\s+") if are_words and is_plain and not has_long_names else None
    return (
        re.compile(r"[,\s]+") if are_words else re.compile(r",(?!\d)") if title.endswith(_PLURALS) else None
    )


def _has_marks(table: Table, columns: Sequence[int]) -> bool:
    return 2 * sum(holds_marks(table, column) for column in columns) >= len(columns)


def _is_a_class(title: str, hints: Hints) -> bool:
    return bool(title) and (hints.knows_class(title) or not titles.label_word(title))


def _by_levels(ranks: Ranks) -> Callable[[Entry, Cells], Entry]:
    def labeled(entry: Entry, cells: Cells) -> Entry:
        path = ranks.path(cells)
        return entry.labeled([Lineage.of(path)] if path else [])

    return labeled


def _of_an_export(table: Table, hints: Hints, plain: Layout, notes: list[str]) -> Layout:
    """A multi-label project's has `unknown`, and then the columns of the classes, before any field."""
    end = min(table.titled(["capturedat"]), default=max(table.columns) + 1)
    unknown = next((c for c in table.columns if table.title(c) == "unknown" and c < end), None)
    if unknown is None or table.values[unknown].keys() == {"0", "1"}:  # a class of that name
        if not hints.is_multi_label:
            return plain
        return plain._replace(labeled=lambda e, cells: plain.labeled(e._replace(is_unanswered=True), cells))
    classes = [c for c in table.columns if unknown < c < end and c in table.header]
    classes = [c for c in classes if table.share(c, lambda cell: is_on(cell) or is_off(cell)) > 0.9]
    are_marked = hints.is_multi_label and classes and not hints.label_column and not table.titled(["image"])
    one_hot = OneHot(table, classes, hints, notes, is_export=True) if are_marked else None
    answer = next(iter(table.titled(["answer"])), None)

    def labeled(entry: Entry, cells: Cells) -> Entry:
        entry = plain.labeled(entry._replace(is_unanswered=True), cells)
        if entry.kind == "fault":
            return entry
        labels = [part.strip() for label in entry.names for part in label.split(JOINER)]
        if one_hot and (marked := one_hot.labeled(entry._replace(kind="blank"), cells)).kind != "blank":
            return marked if marked.kind == "fault" else marked.labeled([*labels, *marked.names])
        return entry.labeled(labels).as_exported(cell(cells, unknown), cell(cells, answer))

    described = f"{plain.described} and a column for each class" if one_hot else plain.described
    return Layout([*plain.columns, unknown, *classes], described, labeled)


def _verdict_column(table: Table, hints: Hints, images: ImageColumns, labels: int) -> int | None:
    others = [column for column in table.columns if column not in (images.file, images.hash, labels)]
    if hints.applies_column:
        if (asked := table.find(hints.applies_column)) is None and hints.applies_column != _NO_COLUMN:
            raise table.ask(f"There is no column {hints.applies_column!r}.", "applies_column", others)
        return asked
    marked = [column for column in others if table.values[column] and holds_marks(table, column)]
    for column in marked:
        title = titles.key(table.title(column))
        # Open Images gives a verified absence the confidence 0.
        is_sure = title == "confidence" and table.share(column, lambda c: is_on(c) or is_off(c)) == 1
        if _VERDICT.fullmatch(title) or (is_sure and table.count(column, is_off)):
            return column
    seen: dict[tuple[int, str], set[bool]] = defaultdict(set)
    for _, cells in table.rows() if marked else ():
        for column in marked:
            seen[column, images.name(cells) or images.sha256(cells)].add(is_on(cells.get(column, "")))
    if varying := sorted({column for (column, _), marks in seen.items() if len(marks) > 1}):
        cause = f"A column may say whether each row's class applies. If none does, give {_NO_COLUMN}."
        raise table.ask(cause, "applies_column", varying, Choice(_NO_COLUMN, "Every row's class applies", ""))
    return None


def _by_verdict(classes: _InCells, column: int) -> Callable[[Entry, Cells], Entry]:
    def labeled(entry: Entry, cells: Cells) -> Entry:
        named, verdict = classes.labeled(entry, cells), cells.get(column, "")
        if named.kind == "fault":
            return named
        if not named.names or not verdict or is_unsure(verdict):
            return entry._replace(is_unanswered=True)
        if is_on(verdict):
            return named._replace(absent=())
        if is_off(verdict):
            return entry._replace(kind="none", absent=named.names, is_one_name=named.is_one_name)
        return entry.faulty(f"it has {verdict!r} where yes or no is expected")

    return labeled
