"""Classes with parents, as arrays. The top level is level 1."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

NO_PARENT = -1
# A model answers with a class below the top level once it gives it this chance.
SURE = 0.8
Chances = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]


class Tree:
    """A model's `own` chances, [items, classes], add up to 1. A parent's is for no child in particular."""

    def __init__(self, parents: ArrayLike) -> None:
        """They have no cycle."""
        self.parents: Ints = np.asarray(parents, np.int64)
        self.levels, above = np.ones(len(self.parents), np.int64), self.parents
        while (is_below := above != NO_PARENT).any():
            self.levels += is_below
            above = np.where(is_below, self.parents[above], NO_PARENT)
        self.height = int(self.levels.max(initial=1))

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(self.parents)), self.parents)

    def at_level(self, level: int | None) -> Ints:
        """For each class, its ancestor at that level, or itself if it lies no deeper. None is the deepest."""
        found = np.arange(len(self.parents))
        for deeper in range(self.height, level or self.height, -1):
            found = np.where(self.levels[found] == deeper, self.parents[found], found)
        return found

    def within(self, named: int) -> NDArray[np.bool_]:
        """The class itself, and all below it."""
        marks: NDArray[np.bool_] = self.at_level(int(self.levels[named])) == named
        return marks

    def totals(self, own: Chances) -> Chances:
        """Each class's chance, with those of all below it."""
        return self.gathered(own, np.add)

    def gathered(self, values: Chances, combine: np.ufunc) -> Chances:
        """Each class's value, combined with those of all below it."""
        values = values.copy() if self.height > 1 else values
        for level in range(self.height, 1, -1):
            children = np.flatnonzero(self.levels == level)
            children = children[np.argsort(self.parents[children], kind="stable")]
            parents, starts = np.unique(self.parents[children], return_index=True)
            values[:, parents] = combine(values[:, parents], combine.reduceat(values[:, children], starts, 1))
        return values

    def likeliest(self, own: Chances, level: int | None = None) -> tuple[Ints, Chances]:
        """The class at that level, and its chance. It is a higher one where nothing is known below."""
        if level and level < self.height:
            own = np.where(self.levels < level, own, self.totals(own) * (self.levels == level))
        return own.argmax(1), own.max(1)

    def surest(self, own: Chances) -> tuple[Ints, Chances]:
        """The deepest class that is sure, or else the likeliest at the top; and its chance."""
        if self.height == 1:
            return self.likeliest(own)
        totals = self.totals(own)
        best = np.where((totals >= SURE) | (self.levels == 1), totals + self.levels, 0).argmax(1)
        return best, totals[np.arange(len(best)), best].clip(max=1)
