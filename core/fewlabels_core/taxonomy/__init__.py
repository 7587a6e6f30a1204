"""A project's classes as they are today, and what a stored label says of them.

Labels are stored as they were given. Merges, deletions and parents apply on reading, so all can be undone.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, Query, fields_of, given
from fewlabels_core.errors import InvalidInput
from fewlabels_core.tables import LabelClass, Project, ProjectLabels
from fewlabels_core.tables.project_parts import MULTI_LABEL
from fewlabels_core.taxonomy.label_sets import LabelSet, mask_of, masks_of, positions_in
from fewlabels_core.taxonomy.tree import NO_PARENT, Tree

# Between the names of an image's classes, wherever they share a cell.
JOINER = "|"
MAX_LEVELS = 16
# In place of a deleted class's heir.
_GONE = -1


class ClassRow(NamedTuple):
    id: str
    name: str
    position: int
    parent_id: str | None
    retired: bool
    merged_into_id: str | None


class Taxonomy:
    """Classes go by position, tombstones included. Raises InvalidInput if the parents make no tree."""

    def __init__(
        self,
        rows: Sequence[ClassRow | LabelClass],
        task: str,
        converted_classes: str = "",
        were_exclusive: bool = True,
    ) -> None:
        self.rows, self.is_multi_label = rows, task == MULTI_LABEL
        self.positions = {row.id: position for position, row in enumerate(rows)}
        self.heirs = [
            self.positions.get(row.merged_into_id or "", _GONE) if row.retired else position
            for position, row in enumerate(rows)
        ]
        self.living = masks_of(np.array([self.heirs], np.int64) == np.arange(len(rows)))[0]
        self.parents = [NO_PARENT if row.retired else self._parent_of(row) for row in rows]
        # What an answer of one class, or "none of these", was chosen among.
        self._choices = LabelSet.parse(converted_classes).no if self.is_multi_label else (1 << len(rows)) - 1
        self._were_exclusive = bool(were_exclusive)
        self._families: dict[int, int] = {}
        self._below: dict[int, int] = {}
        for position, heir in enumerate(self.heirs):
            if heir not in (position, _GONE):
                self._families[heir] = self.family(heir) | 1 << position
            for ancestor in self.path(position)[:-1] if self.parents[position] != NO_PARENT else ():
                self._below[ancestor] = self.below(ancestor) | 1 << position
        self._inner = mask_of(self._below)
        # The parents that are younger than all their leaves.
        self._groupings = mask_of(p for p, below in self._below.items() if below & ~self._inner < 1 << p)

    @classmethod
    def of(cls, project: Project) -> "Taxonomy":
        part = project.labels
        return cls(project.all_classes, part.task, part.converted_classes, part.were_exclusive)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.parents)

    @property
    def is_flat(self) -> bool:
        return not self._inner

    def path(self, position: int) -> list[int]:
        """From the top level down to the class."""
        path = [position]
        while (parent := self.parents[path[-1]]) != NO_PARENT:
            if parent in path:
                circle = " under ".join(
                    repr(self.rows[p].name) for p in (*path[path.index(parent) :], parent)
                )
                raise InvalidInput(f"The parents would form a cycle: {circle}. Nothing was changed.")
            path.append(parent)
        if len(path) > MAX_LEVELS:
            raise InvalidInput(
                f"The class {self.rows[position].name!r} would lie over {MAX_LEVELS} levels deep."
            )
        return path[::-1]

    def below(self, position: int) -> int:
        return self._below.get(position, 0)

    def family(self, position: int) -> int:
        """The class, and those that were merged into it."""
        return self._families.get(position, 1 << position)

    def with_merged(self, classes: int) -> int:
        return classes | sum(family for heir, family in self._families.items() if classes >> heir & 1)

    def with_parents(self, classes: int) -> int:
        """With each parent whose leaves are all among them."""
        return classes | mask_of(p for p, below in self._below.items() if not below & ~self._inner & ~classes)

    def is_within(self, class_id: str | None, other_id: str | None) -> bool:
        """Whether it is the other, or lies below it."""
        if class_id is None or other_id is None:
            return class_id == other_id
        return self.positions[other_id] in self.path(self.positions[class_id])

    def down_to(self, level: int | None) -> int:
        """The classes of that level and above. None is the deepest."""
        if level is None or self.is_flat:
            return self.living
        return self.living & masks_of(self.tree.levels[None] <= level)[0]

    def count_at(self, level: int | None) -> int:
        """How many classes are to be told apart."""
        return len(self.deepest(self.down_to(level))) if self._inner else self.living.bit_count()

    def whole(self, positions: Iterable[int]) -> LabelSet:
        """These classes apply, and no others. Below one that has no child among them, nothing is known."""
        yes = self.folded(LabelSet(mask_of(positions))).yes
        return LabelSet(yes, self.living & ~yes & ~self.unspoken(yes))

    def is_whole(self, label: LabelSet, first: int | None = None) -> bool:
        """Whether a folded one leaves no more unknown than `whole` does, among all classes or the first."""
        classes = self.living & (-1 if first is None else (1 << first) - 1)
        return not classes & ~self.today(self.unfolded(label)).known & ~self.unspoken(label.yes)

    def was_a_choice(self, class_id: str) -> bool:
        """Whether the class was there when the project became multi-label."""
        return bool(self._choices >> self.positions[class_id] & 1)

    def stored(self, class_id: str | None, multi_hot: str | None) -> LabelSet:
        """What an answer said. With neither, it is "none of these"."""
        if multi_hot is not None:
            return LabelSet.parse(multi_hot)
        if class_id is None:
            return LabelSet(0, self._choices)
        yes = self.folded(LabelSet(1 << self.positions[class_id])).yes
        others = self._choices & ~self.with_merged(yes | self.unspoken(yes))
        return LabelSet(yes, others if self._were_exclusive else 0)

    def said(self, class_id: str | None, multi_hot: str | None) -> LabelSet:
        """An answer in today's classes, with nothing inferred of a parent."""
        return self.folded(self.stored(class_id, multi_hot))

    def label(self, class_id: str | None, multi_hot: str | None = None) -> LabelSet:
        if self.is_multi_label:
            return self.today(self.stored(class_id, multi_hot))
        if class_id is None:
            return LabelSet(0, self.living)
        heir = self.heirs[self.positions[class_id]]
        return LabelSet() if heir == _GONE else self.whole([heir])

    def folded(self, said: LabelSet) -> LabelSet:
        """A stored one in today's classes. A yes holds for ancestors too, and a no for all below."""
        yes, no = 0, said.no & self.living
        for position in positions_in(said.yes):
            heir = self.heirs[position]
            # What had a deleted class still has those above it.
            if heir != _GONE or (heir := self._parent_of(self.rows[position])) != NO_PARENT:
                yes |= 1 << heir if self.parents[heir] == NO_PARENT else mask_of(self.path(heir))
        for heir, family in self._families.items() if no else ():
            if family & ~said.no:
                no &= ~(1 << heir)
        for position in positions_in(no & self._inner & ~yes):
            no |= self._below[position]
        return LabelSet(yes, no & ~yes)

    def today(self, said: LabelSet) -> LabelSet:
        """As `folded`. A parent that was made later does not apply where nothing below it does."""
        yes, no = self.folded(said)
        for position in positions_in(self._groupings & ~yes & ~no):
            if not self._below[position] & ~self._inner & ~no:
                no |= 1 << position
        return LabelSet(yes, no)

    def unfolded(self, label: LabelSet) -> LabelSet:
        """For storing a folded one, so that it outlasts changes to the classes."""
        return LabelSet(mask_of(self.deepest(label.yes)), self.with_merged(label.no))

    def multi_hot(self, label: LabelSet) -> str:
        return self.unfolded(label).multi_hot

    def deepest(self, classes: int) -> list[int]:
        """Without those that go without saying."""
        return [position for position in positions_in(classes) if not self.below(position) & classes]

    def ids(self, label: LabelSet) -> list[str]:
        return [self.rows[position].id for position in self.deepest(label.yes)]

    def all_ids(self, classes: int) -> list[str]:
        return [self.rows[position].id for position in positions_in(classes)]

    def names(self, label: LabelSet) -> list[str]:
        return [self.rows[position].name for position in self.deepest(label.yes)]

    def caption(self, label: LabelSet) -> str | None:
        return JOINER.join(self.names(label)) or None

    def unknown(self, label: LabelSet, level: int | None = None) -> int:
        return self.down_to(level) & ~label.known

    def position_of(self, class_id: str) -> int:
        """Of a class that a request names."""
        position = self.positions.get(class_id)
        if position is None or self.heirs[position] != position:
            raise InvalidInput(f"This project has no class with the id {class_id!r}.")
        return position

    def unspoken(self, yes: int) -> int:
        """All below the deepest of these classes."""
        return sum(self.below(position) for position in self.deepest(yes)) if yes & self._inner else 0

    def _parent_of(self, row: ClassRow | LabelClass) -> int:
        """The children of a merged class go to its heir, and those of a deleted one to its parent."""
        parent_id, own = row.parent_id, self.positions[row.id]
        for _ in self.rows:
            if parent_id is None:
                break
            if (heir := self.heirs[position := self.positions[parent_id]]) not in (
                _GONE,
                own,
            ) or position == own:
                return heir
            parent_id = self.rows[position].parent_id
        return NO_PARENT


_ROWS = Query(
    ClassRow,
    fields_of(LabelClass, ClassRow).filter_by(project_id=given("project")).order_by(LabelClass.position),
)
_TASK = Prepared(
    select(ProjectLabels.task, ProjectLabels.converted_classes, ProjectLabels.were_exclusive).filter_by(
        project_id=given("project")
    )
)


def read_taxonomy(session: Session, project_id: str) -> Taxonomy:
    """For leasing and labeling, which load no project."""
    task = _TASK.ask(session, project=project_id)
    return Taxonomy(_ROWS.all(session, project=project_id), *task()[0])


def says_yes(multi_hot: SQLColumnExpression[str | None], position: int) -> ColumnElement[bool]:
    return func.substr(multi_hot, position + 1, 1) == "1"
