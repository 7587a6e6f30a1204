"""What a head's scores mean: classes that exclude each other, or a yes or no for each.

Names carry the axis order: n items, k posterior samples, c classes, q questions, o answers to a question.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.heads.labels import UNKNOWN, YES
from fewlabels_ml.statistics.calibration import (
    UNCORRECTED,
    Correction,
    corrected,
    fit_correction,
    fit_slopes,
)
from fewlabels_ml.statistics.information import bald, batchbald, independent_batchbald, likeliest_outcomes

MULTI_LABEL = "multi-label"
# An item's doubt falls by a factor of e with each such step in its margin.
MARGIN_SCALE = 0.1


class Outputs(Protocol):
    def probabilities(self, logits: Tensor) -> Tensor:
        """The classes are the last axis."""

    def questions(self, probabilities: Tensor) -> Tensor:
        """From [..., c] to [..., q, o]: independent questions, each with chances that add up to 1."""

    def settled(self, scores_nc: Tensor, parts: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The classes' scores, and whether no class applies. `parts` are a model's tensors."""

    def calibrated(self, logits_nc: Tensor, correction: Correction | None) -> Tensor:
        """Probabilities. A correction changes no prediction."""

    def correction(
        self, logits_nc: Tensor, is_none_n: Tensor, is_unlike_n: Tensor, classes: NDArray[Any]
    ) -> tuple[Correction, int]:
        """From a random sample, and how many of its items had a say."""

    def margins(self, scores_nc: Tensor) -> Tensor:
        """How far each item is from getting another prediction."""

    def doubts(self, scores_nc: Tensor) -> Tensor:
        """How much each item matters when picking, from 0 to 1."""

    def batchbald(
        self, probs_nkc: Tensor, count: int, outcomes: int, seed: int, classes: int | None = None
    ) -> list[int]:
        """It need tell apart no more than so many `classes` in one question."""


class Softmax:
    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def questions(self, probabilities: Tensor) -> Tensor:
        return probabilities.unsqueeze(-2)

    def settled(self, scores_nc: Tensor, parts: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        classes = scores_nc[:, : parts["taught"].shape[0]]
        # A class with no label keeps its chance, but never comes first.
        best = classes.masked_fill(~parts["taught"], -torch.inf).amax(1, keepdim=True)
        is_none = (scores_nc[:, -1] if "none" in parts else best[:, 0]) > best[:, 0]
        return torch.where(parts["taught"], classes, torch.minimum(classes, best - 1e-3)), is_none

    def calibrated(self, logits_nc: Tensor, correction: Correction | None) -> Tensor:
        return corrected(logits_nc, correction or UNCORRECTED)

    def correction(
        self, logits_nc: Tensor, is_none_n: Tensor, is_unlike_n: Tensor, classes: NDArray[Any]
    ) -> tuple[Correction, int]:
        logits_nc = logits_nc[named := ~(is_none_n | is_unlike_n)]
        is_right = logits_nc.argmax(1).numpy() == classes[named.numpy()]
        return fit_correction(logits_nc, is_right), len(logits_nc)

    def margins(self, scores_nc: Tensor) -> Tensor:
        return margin(scores_nc)

    def doubts(self, scores_nc: Tensor) -> Tensor:
        margins_n = margin(scores_nc)
        return ((margins_n.min() - margins_n) / MARGIN_SCALE).exp()

    def batchbald(
        self, probs_nkc: Tensor, count: int, outcomes: int, seed: int, classes: int | None = None
    ) -> list[int]:
        return batchbald(
            likeliest_outcomes(probs_nkc, classes) if classes else probs_nkc, count, outcomes, seed
        )


class Sigmoids:
    """A class applies from a score of 0. Each has weights of its own, so their information adds up."""

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def questions(self, probabilities: Tensor) -> Tensor:
        return torch.stack([1 - probabilities, probabilities], -1)

    def settled(self, scores_nc: Tensor, parts: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        # The chance of a score just below 0 would be rounded up to a half.
        scores_nc = torch.where(scores_nc < 0, scores_nc.clamp(max=-1e-4), scores_nc)
        return scores_nc, scores_nc.amax(1) < 0

    def calibrated(self, logits_nc: Tensor, correction: Correction | None) -> Tensor:
        for_no, for_yes = correction or (1.0, 1.0)
        return torch.where(logits_nc < 0, for_no * logits_nc, for_yes * logits_nc).sigmoid()

    def correction(
        self, logits_nc: Tensor, is_none_n: Tensor, is_unlike_n: Tensor, classes: NDArray[Any]
    ) -> tuple[Correction, int]:
        counts = (classes != UNKNOWN) & ~is_unlike_n.numpy()[:, None]
        slopes = fit_slopes(logits_nc.numpy()[counts], classes[counts] == YES)
        return slopes, int(np.count_nonzero(counts.any(1)))

    def margins(self, scores_nc: Tensor) -> Tensor:
        return scores_nc.abs().amin(1)

    def doubts(self, scores_nc: Tensor) -> Tensor:
        """Every class has the same amount to give, or the common ones would get all the picks."""
        doubts_n = (scores_nc.abs() / -MARGIN_SCALE).softmax(0).sum(1)
        return doubts_n / doubts_n.max()

    def batchbald(
        self, probs_nkc: Tensor, count: int, outcomes: int, seed: int, classes: int | None = None
    ) -> list[int]:
        return independent_batchbald(probs_nkc, count, outcomes, seed)


def outputs_of(recipe: Mapping[str, Any]) -> Outputs:
    return Sigmoids() if recipe.get("task") == MULTI_LABEL else Softmax()


def margin(values: Tensor) -> Tensor:
    """How far the best is ahead of the second, along the last axis."""
    best = values.topk(2).values
    return best[..., 0] - best[..., 1]


def summed_bald(outputs: Outputs, probs_nkc: Tensor) -> Tensor:
    probs_nqko = outputs.questions(probs_nkc).transpose(1, 2)
    return bald(probs_nqko.flatten(0, 1)).view(probs_nqko.shape[:2]).sum(1)
