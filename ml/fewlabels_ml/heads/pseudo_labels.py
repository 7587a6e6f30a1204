"""Letting unlabeled images teach too: their classes are guessed by the head itself, or over the graph."""

from collections.abc import Callable

import torch
from torch import Tensor

from fewlabels_ml.heads.labels import UNKNOWN, YES
from fewlabels_ml.heads.regression import Regression
from fewlabels_ml.space.propagation import clamped_propagation, poisson_learning

# All guesses for a class together weigh as much as this many labels at first,
WORTH = 30
# and half of that once there are this many real labels a class.
FADE = 2
ROUNDS = 4
_INVERSE_TEMPERATURE = 25
# With a smaller share of the pool labeled, clamped propagation flattens out, and Poisson learning is used.
_CLAMPED_FROM = 0.05


def guess_worth(labels_per_class: float) -> float:
    return WORTH / (1 + labels_per_class / FADE)


def self_trained(scores_nc: Tensor, refit: Callable[[Tensor], Tensor], taught_c: Tensor) -> Tensor:
    """Guess, refit and repeat. This moves each boundary into the gap between two classes.

    `refit` gives the scores after learning from some guesses. The answer is the last guesses.
    """
    guesses_nc = torch.zeros_like(scores_nc)
    for done in range(ROUNDS):
        logits_nc = _INVERSE_TEMPERATURE * (refit(guesses_nc) if done else scores_nc)
        guesses_nc = torch.threshold(logits_nc.masked_fill_(~taught_c, -torch.inf).softmax(1), 1e-6, 0)
    return guesses_nc


def with_guesses(labeled: Regression, inputs_nd: Tensor, guesses_nc: Tensor, worth: float) -> Regression:
    """Every class weighs the same, or a large one would swallow a rare one. A guess is at most one label."""
    weights_c = (worth / (guesses_nc.sum(0) + 1)).clamp(max=1)
    return labeled.with_examples(inputs_nd, guesses_nc, guesses_nc @ weights_c)


def graph_guesses(weights: Tensor, rows: Tensor, targets_nc: Tensor, wanted: Tensor) -> tuple[Tensor, str]:
    """One-hot guesses for the `wanted` rows, all zero where no label reaches; and the method's name."""
    clamped = len(rows) >= _CLAMPED_FROM * weights.shape[0]
    taught_c = targets_nc.any(0)
    sources_nc = targets_nc[:, taught_c]
    if clamped:
        scores_nc = clamped_propagation(weights, rows, sources_nc)[wanted]
    else:
        scores_nc = poisson_learning(weights, rows, sources_nc)[wanted]
    classes_n = taught_c.nonzero()[:, 0][scores_nc.argmax(1)]
    guesses_nc = targets_nc.new_zeros(len(wanted), len(taught_c))
    guesses_nc.scatter_(1, classes_n[:, None], scores_nc.any(1, keepdim=True).to(guesses_nc))
    return guesses_nc, "clamped" if clamped else "poisson"


def graph_yeses(
    weights: Tensor, rows: Tensor, said_mc: Tensor, wanted: Tensor, chances_nc: Tensor
) -> tuple[Tensor, str]:
    """For yes-or-no answers. The graph orders the rows, and the head's chances say how many get a yes.

    An unknown answer is no source, and is not clamped.
    """
    clamped = len(rows) >= _CLAMPED_FROM * weights.shape[0]
    known_mc, yes_mc = said_mc != UNKNOWN, (said_mc == YES).float()
    sources_mc = known_mc * (yes_mc - yes_mc.sum(0) / known_mc.sum(0).clamp(min=1))
    if clamped:
        scores_nc = clamped_propagation(weights, rows, sources_mc, known=known_mc)[wanted]
    else:
        scores_nc = poisson_learning(weights, rows, sources_mc)[wanted]
    ranks_nc = scores_nc.argsort(dim=0, descending=True).argsort(dim=0)
    return (ranks_nc < chances_nc.sum(0).round()).float(), "clamped" if clamped else "poisson"
