"""People's answers as arrays, and a regression of them for each term."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.blocks import TRAINED
from fewlabels_ml.heads.kernel import KernelRegression, kernel
from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.heads.regression import Regression, with_intercept
from fewlabels_ml.heads.terms import Term
from fewlabels_ml.space.space import Points, Space
from fewlabels_ml.space.views import Rows, encoder_of

NOISE = 0.1


@dataclass(frozen=True)
class Answers:
    space: Space
    rows: Rows
    # Those that a label or a warm start names. The others always score 0, so only their number counts.
    classes: Rows
    untaught: int
    class_count: int
    # One-hot, [answers, classes + 1]. The last column is "none of these".
    targets: Tensor
    # Whether the trained network learned from each.
    memorized: Tensor
    # The places of those that are not an earlier one's near-copy.
    independent: Rows
    _kernels: dict[Term, Tensor] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        space: Space,
        labels: Labels,
        rejected: Rows,
        device: str,
        vacant: NDArray[np.bool_] | None = None,
    ) -> "Answers":
        """The `vacant` classes get no column and no chance."""
        guessed = (
            labels.classes[:0] if labels.warm_start is None else labels.warm_start[labels.warm_start >= 0]
        )
        vacant = np.zeros(labels.class_count, np.bool_) if vacant is None else vacant
        sizes = np.bincount(np.concatenate([labels.classes, guessed]), minlength=labels.class_count)
        named = np.flatnonzero(sizes * ~vacant)
        columns = torch.tensor(
            np.concatenate([np.full(len(rejected), len(named)), named.searchsorted(labels.classes)])
        )
        targets = torch.zeros(len(columns), len(named) + 1).scatter_(1, columns[:, None].long(), 1)
        rows = np.concatenate([rejected, labels.rows])
        memorized = torch.tensor(np.isin(rows, labels.memorized), device=device)
        independent = np.concatenate([np.arange(len(rejected)), len(rejected) + labels.independent()])
        counts = int((~vacant).sum()) - len(named), labels.class_count
        return cls(space, rows, named, *counts, targets.to(device), memorized, independent)

    def widened(self, columns: Tensor) -> Tensor:
        """From the targets' columns to one for every class, and "none of these"."""
        count = self.class_count
        wide = columns.new_zeros(*columns.shape[:-1], count + 1)
        wide[..., torch.from_numpy(np.append(self.classes, count))] = columns
        return wide

    @cached_property
    def points(self) -> Points:
        return self.space.at(self.rows, str(self.targets.device))

    @cached_property
    def telling(self) -> Tensor:
        """Which can judge: leaving out a class's only label says nothing about the one that has it."""
        classes = self.targets[:, :-1]
        return classes[:, classes.sum(0) > 1].any(1)

    def take(self, places: Rows) -> "Answers":
        if len(places) == len(self.rows):
            return self
        index = torch.from_numpy(places)
        return replace(
            self,
            rows=self.rows[places],
            targets=self.targets[index],
            memorized=self.memorized[index],
            independent=np.flatnonzero(np.isin(places, self.independent)),
        )

    def linear(self, term: Term, roots: Tensor) -> Regression:
        """`roots` are those of the answers' weights, [answers, 1]."""
        return Regression.fit(roots * with_intercept(self.points(term.look)), roots * self.targets, NOISE)

    def curved(self, term: Term, roots: Tensor) -> KernelRegression:
        if term not in self._kernels:
            self._kernels[term] = kernel(self.points(term.look), self.points(term.look))
        return KernelRegression(self._kernels[term], self.targets, NOISE / roots[:, 0] ** 2)

    def left_out(self, terms: list[Term], roots: Tensor) -> Tensor:
        """[terms, answers, classes + 1]"""
        return abstaining(torch.stack([self._left_out(term, roots) for term in terms]), terms, self.memorized)

    def _left_out(self, term: Term, roots: Tensor) -> Tensor:
        if term.has_kernel:
            return self.curved(term, roots).left_out()
        inputs = roots * with_intercept(self.points(term.look))
        return self.linear(term, roots).left_out(inputs, roots * self.targets) / roots


def abstaining(scores: Tensor, terms: list[Term], memorized: Tensor) -> Tensor:
    """Leave-one-out scores, [terms, answers, classes]. A network cannot leave out what it has learned."""
    trained = torch.tensor([encoder_of(term.view) == TRAINED for term in terms], device=scores.device)
    if trained.all() or not trained.any():
        return scores
    return torch.where(trained[:, None, None] & memorized[:, None], scores[~trained].mean(0), scores)
