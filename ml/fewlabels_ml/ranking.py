"""One ranking round: fit a head on the labels, then choose what to ask next."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewlabels_ml.devices import graph_device
from fewlabels_ml.heads.fitting import METHODS, Fit, fit, fit_model
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES, Labels
from fewlabels_ml.heads.model import Model, load_model
from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows
from fewlabels_ml.strategies import STRATEGIES, Candidates
from fewlabels_ml.strategies.class_search import ClassSearch, likeliness

__all__ = [
    "METHODS",
    "STRATEGIES",
    "ClassSearch",
    "Fit",
    "Labels",
    "Model",
    "Pick",
    "Round",
    "fit",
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
    class_index: int | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Round:
    model: Model | None
    picks: list[Pick]

    def by(self, model: Model, space: Space) -> "Round":
        """The same picks, with this model's suggestions."""
        predictions = model.predict_rows(space, np.array([pick.row for pick in self.picks], np.int64))
        picks = [
            replace(pick, class_index=int(each.argmax()), confidence=float(each.max()))
            for pick, each in zip(self.picks, predictions, strict=True)
        ]
        return Round(model, picks)


def rank_round(
    space: Space,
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
    groups: Rows | None = None,
    search: ClassSearch | None = None,
    fitted: Fit | None = None,
) -> Round:
    """Picks up to `length` of the `available` rows.

    `pending` rows are with an annotator now, and `rejected` ones belong to no class. BatchBALD's signal
    fades within a long batch, so a queue is made of short ones, each aware of all that comes before it.
    `groups` has each row's group, of which one row at most is picked. With `search`, the picks are the rows
    most likely to be of that class, as soon as there is anything to go by. A caller that has needed the
    model to tell what is available passes it as `fitted`.
    """
    if strategy not in STRATEGIES:
        raise ValueError(f"there is no strategy named {strategy!r}; choose from {', '.join(STRATEGIES)}")
    if batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    device = graph_device(device)
    fitted = fitted or fit(space, labels, rejected, method, seed, device)
    answered = np.concatenate([labels.rows, rejected])
    random = np.random.default_rng([seed, len(answered)])
    found = None if search is None else _likeliest(space, labels, rejected, search, available, seed, device)
    if found is not None:
        found = _one_of_each(found, groups)[:length]
        available = np.isin(np.arange(len(space)), found)
    elif groups is not None:
        some = _one_of_each(random.permutation(np.flatnonzero(available)), groups)
        available = np.isin(np.arange(len(space)), some)
    candidates = Candidates(space, available, answered, length, random, device)
    candidates.ask(pending)
    posterior = Posterior(fitted, space, candidates.rows, device) if fitted else None
    count = min(length, int(candidates.open.sum()))
    if found is not None:
        positions = {row: position for position, row in enumerate(candidates.rows.tolist())}
        chosen = [(positions[row], "sought") for row in found.tolist()]
    else:
        chosen = STRATEGIES[strategy](candidates, posterior, count, batch_size) if count > 0 else []
    rows = candidates.rows[[position for position, _ in chosen]]
    if fitted is None or posterior is None or not chosen:
        picks = [Pick(int(row), 0.0, why) for row, (_, why) in zip(rows, chosen, strict=True)]
        return Round(fitted.model if fitted else None, picks)

    scores = posterior.bald([at for at, _ in chosen], rows[:0], candidates.new_seed()).tolist()
    picks = [Pick(int(row), score, why) for row, score, (_, why) in zip(rows, scores, chosen, strict=True)]
    return Round(None, picks).by(fitted.model, space)


def _likeliest(
    space: Space,
    labels: Labels,
    rejected: Rows,
    search: ClassSearch,
    available: NDArray[np.bool_],
    seed: int,
    device: str,
) -> Rows | None:
    said = labels.says(search.class_index)
    others = np.concatenate([rejected, labels.rows[said == NO]])
    found = np.concatenate([np.setdiff1d(search.examples, others), labels.rows[said == YES]])
    # An item with a partial answer may still be available, but not for this question.
    available = available.copy()
    available[labels.rows[said != UNKNOWN]] = False
    if not len(found):
        leads = search.leads[available[search.leads]]
        return leads if len(leads) else None
    rows, scores = np.flatnonzero(available), likeliness(space, found, others, seed, device).numpy()
    return rows[np.argsort(-scores[rows])]


def _one_of_each(rows: Rows, groups: Rows | None) -> Rows:
    """The first of each group, in the same order."""
    return rows if groups is None else rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
