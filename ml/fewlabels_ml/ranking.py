"""One ranking round: fit a head on the labels, then choose what to ask next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewlabels_ml.features import PoolFeatures, Rows
from fewlabels_ml.fitting import METHODS, fit, fit_model
from fewlabels_ml.information import bald
from fewlabels_ml.labels import Labels
from fewlabels_ml.model import Model, load_model
from fewlabels_ml.strategies import STRATEGIES, Belief, Candidates

__all__ = [
    "METHODS",
    "STRATEGIES",
    "Labels",
    "Model",
    "Pick",
    "Round",
    "fit_model",
    "load_model",
    "rank_round",
]


@dataclass(frozen=True)
class Pick:
    row: int
    # BALD, in nats, whatever the strategy; 0 before the first label.
    score: float
    reason: str
    class_index: int | None
    confidence: float | None


@dataclass(frozen=True)
class Round:
    model: Model | None
    picks: list[Pick]


def rank_round(
    features: PoolFeatures,
    labels: Labels,
    *,
    available: NDArray[np.bool_],
    pending: Rows,
    rejected: Rows,
    strategy: str,
    length: int,
    batch_size: int = 10,
    seed: int = 0,
    method: str = "head",
    device: str = "cpu",
) -> Round:
    """Picks up to `length` of the `available` rows.

    `pending` rows are with an annotator now, and `rejected` ones belong to no class. BatchBALD's signal
    fades within a long batch, so a queue is made of short ones, each aware of all that comes before it.
    """
    if strategy not in STRATEGIES:
        raise ValueError(f"there is no strategy named {strategy!r}; choose from {', '.join(STRATEGIES)}")
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    fitted = fit(features, labels, rejected, method, seed, device)
    answered = np.concatenate([labels.rows, rejected])
    random = np.random.default_rng([seed, len(answered)])
    candidates = Candidates(features, available, answered, length, random, device)
    candidates.ask(pending)
    belief = Belief(fitted, candidates) if fitted else None
    count = min(length, int(candidates.open.sum()))
    chosen = STRATEGIES[strategy](candidates, belief, count, batch_size) if count > 0 else []
    rows = candidates.rows[[position for position, _ in chosen]]
    if fitted is None or belief is None or not chosen:
        picks = [Pick(int(row), 0.0, why, None, None) for row, (_, why) in zip(rows, chosen, strict=True)]
        return Round(fitted.model if fitted else None, picks)

    scores = bald(belief.sample([position for position, _ in chosen], expecting=False)).tolist()
    predictions = fitted.model.predict_rows(features, rows)
    return Round(
        fitted.model,
        [
            Pick(int(row), score, why, int(probabilities.argmax()), float(probabilities.max()))
            for row, score, (_, why), probabilities in zip(rows, scores, chosen, predictions, strict=True)
        ],
    )
