"""From a model's probabilities to labels in today's classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.catalog import AS_NONE
from fewlabels_core.tables import ModelVersion, Project
from fewlabels_core.tables.project_parts import MULTI_LABEL, SINGLE_LABEL
from fewlabels_core.taxonomy import ClassRow, Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, marks_of, masks_of, positions_in
from fewlabels_core.taxonomy.tree import NO_PARENT, Chances, Ints

# A multi-label model says that a class applies from this chance on.
APPLIES = 0.5


def is_multi_label(version: ModelVersion) -> bool:
    """One from before its project's change of task is not."""
    return version.recipe.get("task") == MULTI_LABEL


class Told(NamedTuple):
    """A prediction, by class names."""

    # The deepest class that is sure, or among several labels the likeliest one.
    label: str
    confidence: float
    # All that apply.
    labels: list[str]
    # A parent's includes those below it.
    probabilities: dict[str, float]


class Readout:
    """`outputs` are the positions of a model's classes. Some may have been merged or deleted since."""

    def __init__(self, taxonomy: Taxonomy, outputs: Sequence[int], is_multi_label: bool) -> None:
        self.taxonomy, self.is_multi_label = taxonomy, is_multi_label
        self.outputs, self._heirs = (
            np.array(outputs, np.int64),
            np.array(taxonomy.heirs, np.int64)[list(outputs)],
        )

    @classmethod
    def of(cls, project: Project, version: ModelVersion, taxonomy: Taxonomy | None = None) -> "Readout":
        outputs = [named.position for named in project.outputs_of(version)]
        return cls(taxonomy or Taxonomy.of(project), outputs, is_multi_label(version))

    @classmethod
    def newest(cls, taxonomy: Taxonomy) -> "Readout":
        """For a model that is fitted now."""
        outputs = [position for position, heir in enumerate(taxonomy.heirs) if heir == position]
        return cls(taxonomy, outputs, taxonomy.is_multi_label)

    @classmethod
    def plain(cls, names: Sequence[str], is_multi_label: bool, parents: Sequence[int] = ()) -> "Readout":
        """For a model that has no project."""
        above = [None if parent == NO_PARENT else str(parent) for parent in parents] or [None] * len(names)
        rows = [ClassRow(str(at), name, at, above[at], False, None) for at, name in enumerate(names)]
        return cls.newest(Taxonomy(rows, MULTI_LABEL if is_multi_label else SINGLE_LABEL))

    @property
    def parents(self) -> Ints:
        """For each output, the nearest one above it."""
        places = {position: place for place, position in enumerate(self.outputs.tolist())}
        above = (self.taxonomy.path(position)[-2::-1] for position in places)
        return np.array(
            [next((places[p] for p in path if p in places), NO_PARENT) for path in above], np.int64
        )

    def chances(self, probabilities: Chances) -> Chances:
        """By position: that an item has the class, or one below it."""
        return self.taxonomy.tree.gathered(self._own(probabilities), self._combined)

    def likeliest(self, probabilities: Chances, level: int | None = None) -> tuple[Ints, Chances]:
        """Each item's one class at that level, and its chance."""
        own, tree = self._own(probabilities), self.taxonomy.tree
        if self.is_multi_label and not self.taxonomy.is_flat:  # a parent is always at least as likely
            best = np.where(own >= APPLIES, own + tree.levels, own).argmax(1)
            return best, own[np.arange(len(best)), best]
        return tree.likeliest(own, level)

    def surest(self, probabilities: Chances) -> tuple[Ints, Chances]:
        """The one class that it answers with, and its chance."""
        if self.is_multi_label:
            return self.likeliest(probabilities)
        return self.taxonomy.tree.surest(self._own(probabilities))

    def confidence(self, probabilities: Chances, level: int | None = None) -> Chances:
        """The chance that all of an item's label is right, down to that level; 0 if it ends higher up."""
        tree = self.taxonomy.tree
        has_more = ~tree.is_leaf & (tree.levels < (level or tree.height))
        if not self.is_multi_label:
            classes, chances = self.likeliest(probabilities, level)
            return chances * ~has_more[classes]
        chances, counted = (
            self.chances(probabilities),
            marks_of([self.taxonomy.down_to(level)], len(has_more))[0],
        )
        finest = tree.gathered(chances * ~has_more * counted, np.maximum)[:, has_more]
        ends_early = ((chances[:, has_more] >= APPLIES) & (finest < APPLIES)).any(1)
        whole: Chances = np.maximum(chances, 1 - chances)[:, counted].prod(1) * ~ends_early
        return whole

    def labels(
        self, probabilities: Chances, outcomes: NDArray[np.int8], level: int | None = None
    ) -> list[LabelSet]:
        """An unsure one counts as its likeliest, so that abstaining cannot raise a score."""
        if self.is_multi_label:
            masks, classes = masks_of(self.chances(probabilities) >= APPLIES), self.taxonomy.down_to(level)
            sets = {mask: self.taxonomy.whole(positions_in(mask)).only(classes) for mask in set(masks)}
            return [sets[mask] for mask in masks]
        given = np.where(outcomes == AS_NONE, -1, self.likeliest(probabilities, level)[0]).tolist()
        labels = {named: self.taxonomy.whole([named] if named >= 0 else []) for named in set(given)}
        return [labels[named] for named in given]

    def told(self, probabilities: Chances, outcomes: NDArray[np.int8]) -> list[Told]:
        taxonomy, living = self.taxonomy, list(positions_in(self.taxonomy.living))
        probabilities, names = probabilities.astype(np.float64), [taxonomy.rows[at].name for at in living]
        if not self.is_multi_label and (self._heirs < 0).any():  # the others share a deleted class's chance
            probabilities = probabilities / probabilities[:, self._heirs >= 0].sum(1, keepdims=True).clip(
                1e-30
            )
        classes, confidence = self.surest(probabilities)
        surest = [taxonomy.rows[position].name for position in classes]
        if self.is_multi_label:
            labels = list(map(taxonomy.names, self.labels(probabilities, outcomes)))
        else:
            labels = [
                [] if outcome == AS_NONE else [name] for name, outcome in zip(surest, outcomes, strict=True)
            ]
        chances = (
            dict(zip(names, row, strict=True)) for row in self.chances(probabilities)[:, living].tolist()
        )
        return list(map(Told, surest, confidence.tolist(), labels, chances))

    @property
    def _combined(self) -> np.ufunc:
        return np.maximum if self.is_multi_label else np.add

    def _own(self, probabilities: Chances) -> Chances:
        size = len(self.taxonomy.rows)
        if np.array_equal(self._heirs, np.arange(size)):
            return probabilities
        # The last column takes the deleted classes.
        own = np.zeros((len(probabilities), size + 1), probabilities.dtype)
        firsts = np.unique(self._heirs, return_index=True)[1]
        own[:, self._heirs[firsts]] = probabilities[:, firsts]
        for output in np.setdiff1d(np.arange(len(self._heirs)), firsts):
            own[:, self._heirs[output]] = self._combined(
                own[:, self._heirs[output]], probabilities[:, output]
            )
        return own[:, :-1]
