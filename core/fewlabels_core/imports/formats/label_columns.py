"""Which column of a table holds the labels, by its content and its title. Where several fit, it asks."""

import re

from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import NUMBER, labels_in
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.image_columns import ImageColumns, names_folders
from fewlabels_core.imports.formats.one_hot import holds_marks, is_mark, marks_per_row
from fewlabels_core.imports.formats.ranks import are_plainly_levels, rank_columns
from fewlabels_core.imports.formats.tables import Table
from fewlabels_core.text.choices import Choice
from fewlabels_core.text.paths import has_image_ending

# Dates, times of day, links and files of annotations.
_NO_NAME = re.compile(
    r"\d{1,4}([-/.:])\d\d?\1\d{1,4}\b.*|\d\d?:\d\d|\w+://.*|.*\.(xml|json|txt|npy)", re.DOTALL
)
_FRACTION = re.compile(r"[+-]?\d*[.,]0*+[1-9].*")
_SEVERAL, _NONE = "Several columns could hold the labels.", "No column holds labels."


def label_columns(table: Table, hints: Hints, images: ImageColumns) -> list[int]:
    """One, or one for each class, or for each level from the top down."""
    others = [column for column in table.columns if column not in (images.file, images.hash)]
    if hints.label_column:
        if (asked := table.find(hints.label_column)) is not None:
            return [asked]
        listed = [table.find(part.strip()) for part in hints.label_column.split(",")]
        if None in listed:
            raise table.ask(f"There is no column {hints.label_column!r}.", "label_column", others)
        return [column for column in listed if column is not None]
    # In one of our exports, the other columns are the user's fields.
    if is_export(table, images):
        return table.titled(["label", "choice"])[:1]
    return _Chooser(table, hints, images, others).choose()


def is_export(table: Table, images: ImageColumns) -> bool:
    return images.hash is not None and bool(table.titled(["source"]) and table.titled(["label", "choice"]))


class _Chooser:
    def __init__(self, table: Table, hints: Hints, images: ImageColumns, others: list[int]) -> None:
        self._table, self._hints, self._images, self._others = table, hints, images, others
        self._words = {column: word for column in others if (word := titles.label_word(table.title(column)))}
        self._last = table.last_column()
        self._candidates = [c for c in others if table.values[c] and not self._is_bookkeeping(c)]
        self._fitting = list(filter(self._fits, self._candidates))

    def choose(self) -> list[int]:
        table = self._table
        ranks = [c for c in rank_columns(table.header) if c in self._fitting and not self._is_numeric(c)]
        if found := self._of_several_labels() or self._one_hot() or self._levels(ranks):
            return found
        found = self._by_known_classes() or self._by_title() or self._by_elimination()
        if len(found := self._distinct(found)) == 1:
            return found
        filled = [column for column in self._others if table.values[column]]
        levels = Choice(
            ",".join(str(column + 1) for column in ranks),
            "A column for each level",
            " > ".join(map(table.title, ranks)),
        )
        raise table.ask(
            _SEVERAL if found else _NONE, "label_column", found or filled, *[levels] * (len(ranks) > 1)
        )

    def _levels(self, ranks: list[int]) -> list[int]:
        """A flat project that has the classes of one of them is given that one."""
        table, hints = self._table, self._hints
        rivals = [word for c, word in self._words.items() if c in self._fitting and c not in ranks]
        if len(ranks) < 2 or "label" in rivals:
            return []
        if any(table.count(column, hints.knows_class) for column in ranks):
            return ranks if hints.has_tree else []
        return ranks if not rivals and are_plainly_levels(list(map(table.title, ranks))) else []

    def _of_several_labels(self) -> list[int]:
        """The shapes that only a multi-label project's table has."""
        table, hints = self._table, self._hints
        if not hints.is_multi_label:
            return []
        marked = [column for column in self._others if holds_marks(table, column)]
        named = [column for column in self._fitting if column in self._words and column not in marked]
        # As in label1, label2 and label3.
        stems = {titles.key(table.title(column)).rstrip("0123456789") for column in named}
        if len(stems) == 1 and (len(named) > 1 or self._words.keys() & marked):
            return named
        classes = [column for column in self._others if hints.knows_class(table.title(column))]
        if named or not set(classes) & set(marked):
            return []
        return sorted(
            {
                *(c for c in classes if c in marked or not table.values[c]),
                *set(marked) & set(self._candidates),
            }
        )

    def _by_known_classes(self) -> list[int]:
        def is_known(cell: str) -> bool:
            return self._hints.knows_class(cell) or any(map(self._hints.knows_class, labels_in(cell) or ()))

        among = [c for c in self._candidates if c in self._words or not (self._words and self._is_numeric(c))]
        shares = {column: self._table.share(column, is_known) for column in among}
        known = [column for column in among if shares[column] >= 0.5]
        known = known or [column for column in among if shares[column] and not self._words]
        labels = [c for c in self._candidates if self._words.get(c) == "label"]
        if any(not self._is_numeric(column) for column in labels):
            # That title outweighs a column of older classes.
            return [column for column in known if column in labels]
        return [column for column in known if column in self._words] or known

    def _by_title(self) -> list[int]:
        titled = [c for c in self._candidates if c in self._words]
        if not titled:
            # Nothing is labeled yet, which is no reason to take another column.
            return list(self._words)[:1]
        if {"class", "species"} & set(self._words.values()):
            titled += [c for c in self._table.titled(titles.RANKS) if not self._is_numeric(c)]
        fitting = set(self._fitting)
        named = [column for column in sorted(titled) if column in fitting]
        labels = [c for c in (named if fitting else titled) if self._words.get(c) == "label"]
        if labels and (any(map(self._varies, labels)) or not any(map(self._varies, named))):
            return labels + [c for c in named if c not in labels and self._numbers(labels[0], c)]
        if named and all(map(self._may_be_heading, named)):
            rivals = (c for c in self._fitting if self._varies(c) and not self._is_numeric(c))
            return named + [c for c in rivals if not titles.is_place(self._table.title(c))]
        return named

    def _by_elimination(self) -> list[int]:
        table = self._table
        if self._words or any(titles.is_prediction(table.title(column)) for column in self._others):
            return []
        unsplit = [c for c in self._fitting if table.share(c, lambda cell: cell.lower() in titles.SPLITS) < 1]
        return unsplit or self._fitting

    def _one_hot(self) -> list[int]:
        table = self._table
        marked = [column for column in self._candidates if holds_marks(table, column)]
        if not marked or any(c in self._words and c not in marked for c in self._candidates):
            return []
        if any(table.title(column).lower() in ("label", "class", "target") for column in self._others):
            return []
        # A class may be called `time`, and is then marked where no other is.
        taken, counts = set(self._candidates), marks_per_row(table, marked)
        for column in [c for c in self._others if c not in taken and holds_marks(table, c)][:10]:
            own = marks_per_row(table, [column])
            if any(own) and not any(a and b for a, b in zip(own, counts, strict=True)):
                marked.append(column)
        is_exact = set(marks_per_row(table, marked)) == {1}
        # Ticks leave the column of an absent class empty.
        absent = [c for c in self._others if not table.values[c] and not self._is_bookkeeping(c)]
        if len(marked) + len(absent) * is_exact < 2 or set(marks_per_row(table, marked)) in (
            {0},
            {max(2, len(marked))},
        ):
            return []
        if self._words.keys() & marked and not is_exact:
            return []
        if len(marked) == 1 and table.share(marked[0], lambda cell: not cell.isdigit()) < 1:
            return []
        marked = sorted(marked) if len(marked) > 1 else sorted(marked + absent)
        rivals = sorted(set(self._fitting) - set(marked))
        is_pure = all(table.share(column, is_mark) == 1 for column in marked if table.values[column])
        are_classes = 2 * sum(self._hints.knows_class(table.title(c)) for c in marked) >= len(marked)
        if are_classes or (is_exact and all(map(self._is_numeric, rivals))):
            return marked
        if not rivals and (is_pure or sum(table.share(c, is_mark) == 1 for c in marked) > 1):
            return marked
        if self._by_known_classes():
            return []
        numbers = ",".join(str(column + 1) for column in marked)
        each = Choice(numbers, "A column for each class", ", ".join(map(table.title, marked)))
        cause = f"{_SEVERAL} If there is one for each class, give label_column={numbers[:60]}."
        raise table.ask(cause, "label_column", rivals + marked, each)

    def _distinct(self, columns: list[int]) -> list[int]:
        """Without copies, and without the numbers of classes that another column names."""
        if len(columns) > 10:
            return columns
        copies = {
            tuple(cells.get(column) for cells in self._table.sample): column for column in columns[::-1]
        }
        kept = sorted(copies.values())
        return [c for c in kept if not (c in self._words and any(self._numbers(c, other) for other in kept))]

    def _numbers(self, column: int, names: int) -> bool:
        pairs = {(cells.get(column), cells.get(names)) for cells in self._table.sample}
        is_one_to_one = len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
        return (
            names in self._words
            and self._is_numeric(column)
            and not self._is_numeric(names)
            and is_one_to_one
        )

    def _is_bookkeeping(self, column: int) -> bool:
        table, title = self._table, self._table.title(column)
        if table.header and not title:
            # A data frame's index, or what spilled over from a cell.
            return column > self._last or (column == 0 and self._is_numeric(column))
        if titles.is_place(title) and names_folders(table, self._hints, self._images, column):
            return True
        return titles.is_bookkeeping(title) or titles.is_folder(title)

    def _fits(self, column: int) -> bool:
        """Not if it holds files, dates, splits or measurements."""
        table, values = self._table, self._table.values[column]
        if table.share(column, lambda cell: has_image_ending(cell) or _NO_NAME.fullmatch(cell[:300])) > 0.5:
            return False
        if self._varies(column) and all(cell.lower() in titles.SPLITS for cell in values):
            return False
        is_mostly_distinct = self._is_numeric(column) and len(values) > max(2, 0.8 * values.total())
        return not (is_mostly_distinct and table.share(column, _FRACTION.fullmatch) > 0.5)

    def _may_be_heading(self, column: int) -> bool:
        """It is the same in every row, or holds the taxonomic class."""
        is_rank = self._table.share(column, lambda cell: cell.lower() in titles.TAXONOMIC_CLASSES) > 0.5
        return is_rank or not self._varies(column)

    def _is_numeric(self, column: int) -> bool:
        return self._table.share(column, NUMBER.fullmatch) == 1

    def _varies(self, column: int) -> bool:
        return len(self._table.values[column]) > 1
