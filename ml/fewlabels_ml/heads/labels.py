from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

YES, NO, UNKNOWN = 1, 0, -1
NO_PARENT = -1


@dataclass(frozen=True)
class Labels:
    """The pool's rows that have an answer, in the order that they got it."""

    rows: NDArray[np.int64]
    # A class for each. With several labels an item, int8 [answers, classes] of YES, NO and UNKNOWN.
    classes: NDArray[Any]
    class_count: int
    # The group of each, where some are near-copies of others.
    groups: NDArray[np.int64] | None = None
    # For every row of the pool: the class that another project's model gives it, or -1.
    warm_start: NDArray[np.int64] | None = None
    # The rows whose labels the space's trained network learned from.
    memorized: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    # By class, with no cycle. A label that names a parent says only that the item is somewhere below it.
    parents: NDArray[np.int64] | None = None
    # As `warm_start`, from the class names. A fit checks and corrects them with its own labels alone.
    name_guesses: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        if len(self.rows) != len(self.classes):
            raise ValueError(f"there are {len(self.rows)} rows but {len(self.classes)} classes")
        if self.parents is not None and len(self.parents) != self.class_count:
            raise ValueError(f"there are {self.class_count} classes but {len(self.parents)} parents")
        if not self.is_multi_label:
            if len(self.classes) and not 0 <= self.classes.min() <= self.classes.max() < self.class_count:
                raise ValueError(f"classes must be numbered from 0 to {self.class_count - 1}")
        elif self.classes.shape[1] != self.class_count:
            raise ValueError(f"there are {self.class_count} classes but {self.classes.shape[1]} columns")
        elif self.classes.min(initial=NO) < UNKNOWN or self.classes.max(initial=NO) > YES:
            raise ValueError(f"an answer must be {YES} for yes, {NO} for no or {UNKNOWN} for unknown")

    @property
    def is_multi_label(self) -> bool:
        return self.classes.ndim == 2

    def take(self, which: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "Labels":
        groups = None if self.groups is None else self.groups[which]
        return replace(self, rows=self.rows[which], classes=self.classes[which], groups=groups)

    def independent(self) -> NDArray[np.int64]:
        """The places of one label for each group and answer. Leaving one out then leaves out its copies."""
        if self.groups is None:
            return np.arange(len(self.rows))
        answers = numbered(self.classes) if self.is_multi_label else self.classes
        return np.sort(np.unique(self.groups * (answers.max(initial=0) + 1) + answers, return_index=True)[1])

    def sizes(self) -> NDArray[np.int64]:
        """How many labels name each class."""
        if self.is_multi_label:
            return np.asarray(np.count_nonzero(self.classes == YES, axis=0))
        return np.bincount(self.classes, minlength=self.class_count)

    def says(self, named: int) -> NDArray[np.int8]:
        """What each label says of a class: YES, NO or UNKNOWN."""
        if self.is_multi_label:
            return self.classes[:, named]
        is_above = (self.lineages(np.array([named])) == self.classes[:, None]).any(1)
        is_within = (self.lineages(self.classes) == named).any(1)
        return np.select([is_within, is_above], [YES, UNKNOWN], NO).astype(np.int8)

    def lineages(self, classes: NDArray[np.int64]) -> NDArray[np.int64]:
        """[these classes, levels]: each, then its ancestors, then NO_PARENT."""
        levels = [classes]
        while self.parents is not None:
            above = np.where(levels[-1] == NO_PARENT, NO_PARENT, self.parents[levels[-1]])
            if (above == NO_PARENT).all():
                break
            levels.append(above)
        return np.stack(levels, 1)

    def is_partial(self) -> NDArray[np.bool_]:
        """Whether each names a class that has a labeled one below it."""
        if self.parents is None or self.is_multi_label:
            return np.zeros(len(self.rows), np.bool_)
        return np.isin(self.classes, self.lineages(np.unique(self.classes))[:, 1:])

    def finest(self) -> "Labels":
        """Without the partial ones, so that no two name a class and its ancestor."""
        return self.take(~is_partial) if (is_partial := self.is_partial()).any() else self


def numbered(rows: NDArray[Any]) -> NDArray[np.int64]:
    """A number for each, which equal ones share. Hashing is much quicker than `np.unique` along an axis."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], np.int64)


def evenly(places: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Not the first or the last so many, since an import may come sorted by class."""
    return places[np.linspace(0, len(places) - 1, min(len(places), most)).round().astype(np.int64)]
