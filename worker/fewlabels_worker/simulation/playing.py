"""A simulated annotator, who answers whatever the ranking asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from fewlabels_core.analyses import NAMES_TEACH_UNTIL
from fewlabels_ml.ranking import Labels, Round, rank_round
from fewlabels_ml.space.space import build_space
from fewlabels_worker.simulation.datasets import JUNK, Dataset


@dataclass(frozen=True)
class Outcome:
    # The pool's rows, batch by batch.
    batches: list[NDArray[np.int64]]
    # By budget: [test images, classes].
    predictions: dict[int, NDArray[np.float32]]
    truth: NDArray[Any]

    def accuracy(self, budget: int) -> float:
        """With several labels an image, it is the mean average precision."""
        if self.truth.ndim == 2:
            return float(np.nanmean(self.average_precisions(budget)))
        return float(np.mean(self.predictions[budget].argmax(1) == self.truth))

    def average_precisions(self, budget: int) -> NDArray[np.float64]:
        """By class. It is NaN for one that no test image has."""
        pairs = zip(self.truth.T, self.predictions[budget].T, strict=True)
        return np.array(
            [average_precision_score(truth, own) if truth.any() else np.nan for truth, own in pairs]
        )


class Simulation:
    """The test images join neither the pool nor its graph, and their classes only ever score."""

    def __init__(self, dataset: Dataset, device: str = "cpu") -> None:
        embeddings = dataset.pool.embeddings
        self.dataset, self.device = dataset, device
        self.space = build_space(embeddings, device=device)

    def answers(self, asked: NDArray[np.int64]) -> tuple[Labels, NDArray[np.int64]]:
        """The labels of these rows, and the rows that have no class."""
        classes = self.dataset.pool.classes[asked]
        is_junk = np.zeros(len(asked), np.bool_) if self.dataset.is_multi_label else classes == JUNK
        rows, count = asked[~is_junk], len(self.dataset.class_names)
        by_name = self.dataset.name_guesses if len(rows) < NAMES_TEACH_UNTIL * count else None
        return Labels(rows, classes[~is_junk], count, name_guesses=by_name), asked[is_junk]

    def rank(self, asked: NDArray[np.int64], strategy: str, length: int, seed: int, method: str) -> Round:
        labels, rejected = self.answers(asked)
        return rank_round(
            self.space,
            labels,
            available=~np.isin(np.arange(len(self.space)), asked),
            pending=asked[:0],
            rejected=rejected,
            strategy=strategy,
            length=length,
            seed=seed,
            method=method,
            device=self.device,
        )

    def play(
        self, strategy: str, budgets: Sequence[int], batch: int, seed: int, method: str = "head"
    ) -> Outcome:
        """A budget counts decisions, "none of these" among them."""
        test, class_count = self.dataset.test, len(self.dataset.class_names)
        outcome = Outcome([], {}, test.classes)
        asked = np.empty(0, np.int64)
        while True:
            next_budget = min((budget for budget in budgets if budget > len(asked)), default=len(asked))
            ranked = self.rank(asked, strategy, min(batch, next_budget - len(asked)), seed, method)
            if len(asked) in budgets:
                outcome.predictions[len(asked)] = (
                    ranked.model.predict_new(self.space, test.embeddings)
                    if ranked.model
                    else np.full((len(test), class_count), 1 / class_count, np.float32)
                )
            if not ranked.picks:
                return outcome
            outcome.batches.append(np.array([pick.row for pick in ranked.picks], np.int64))
            asked = np.concatenate(outcome.batches)
