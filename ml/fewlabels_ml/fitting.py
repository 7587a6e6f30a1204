"""From labels to a model: choose how to look at the pool, fit the head, calibrate it."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from fewlabels_ml.calibration import Calibration, fit_sharpness, matching_sharpness
from fewlabels_ml.features import PoolFeatures, Rows
from fewlabels_ml.labels import Labels
from fewlabels_ml.model import Model
from fewlabels_ml.pseudo_labels import graph_guesses, guess_worth, self_trained, with_guesses
from fewlabels_ml.regression import Regression, with_intercept
from fewlabels_ml.trust import fit_despite_slips
from fewlabels_ml.views import VIEWS

METHODS = ("head", "label-propagation")
NOISE = 0.1
STRENGTHS = (1.0, 0.5)
# In choosing a view. Evidence wavers among many classes, and leave-one-out is noisy with few labels.
HELD_OUT_SAY = 0.2
# Choices and calibration use the latest labels, at most this many, so that they stay quick.
_LABELS_FOR_CHOICES = 2000
_CALIBRATION_ROWS = 2000
_GUESSES_PER_CLASS, _FEWEST_GUESSES, _MOST_GUESSES = 80, 4096, 16384


@dataclass(frozen=True)
class Fit:
    """A model, and what picking needs beside it. The regression's last column is "none of these"."""

    model: Model
    # From people's answers alone: guesses must not make the model look sure of what nobody has seen.
    answered: Regression
    taught: Tensor


@dataclass(frozen=True)
class _Examples:
    features: PoolFeatures
    rows: Rows
    targets: Tensor

    def inputs(self, view: int, strength: float) -> Tensor:
        return with_intercept(self.features.points(self.rows, view, strength, str(self.targets.device)))

    def take(self, places: Rows) -> "_Examples":
        return _Examples(self.features, self.rows[places], self.targets[torch.from_numpy(places)])


def fit_model(
    features: PoolFeatures, labels: Labels, method: str = "head", seed: int = 0, device: str = "cpu"
) -> Model | None:
    """None while there is no label."""
    fitted = fit(features, labels, labels.rows[:0], method, seed, device)
    return fitted.model if fitted else None


def fit(
    features: PoolFeatures, labels: Labels, rejected: Rows, method: str, seed: int, device: str
) -> Fit | None:
    """`rejected` are the rows that belong to no class."""
    if method not in METHODS:
        raise ValueError(f"there is no method named {method!r}; choose from {', '.join(METHODS)}")
    if not len(labels.rows):
        return None
    classes = torch.tensor(np.concatenate([np.full(len(rejected), labels.class_count), labels.classes]))
    targets = torch.zeros(len(classes), labels.class_count + 1).scatter_(1, classes[:, None].long(), 1)
    examples = _Examples(features, np.concatenate([rejected, labels.rows]), targets.to(device))
    taught = examples.targets.any(0)
    independent = np.concatenate([np.arange(len(rejected)), len(rejected) + labels.independent()])
    view, strength, calibration = _choose(examples.take(independent[-_LABELS_FOR_CHOICES:]))
    answered = fit_despite_slips(examples.inputs(view, strength), examples.targets, NOISE)

    guessed = _rows_to_guess(len(features), examples.rows, int(taught.sum()), seed)
    inputs = with_intercept(features.points(guessed, view, strength, device))
    worth = guess_worth(len(independent) / int(taught.sum()))
    if method == "head":
        final, guesser = self_trained(answered, inputs, taught, worth), "self-training"
    else:
        sources, wanted = (torch.tensor(rows, device=device) for rows in (examples.rows, guessed))
        weights = features.graph.weights(view, device)
        guesses, guesser = graph_guesses(weights, sources, examples.targets, wanted)
        final = with_guesses(answered, inputs, guesses, worth)

    # Guesses agree with the labels that they came from, so only the head without them can be tested.
    before, after = (inputs[:_CALIBRATION_ROWS] @ head.mean()[:, :-1] for head in (answered, final))
    sharpness = matching_sharpness(after.cpu(), before.cpu(), calibration.sharpness)
    recipe = {
        "method": method,
        "view": VIEWS[view].name,
        "strength": strength,
        "noise": NOISE,
        "pseudo_labels": guesser,
        "sharpness": sharpness,
    }
    model = Model(final.mean()[:, :-1].cpu().numpy().copy(), taught[:-1].cpu().numpy(), recipe)
    return Fit(model, answered, taught)


def _choose(examples: _Examples) -> tuple[int, float, Calibration]:
    """The view, the strength of spreading, and the calibration for those."""
    held_out = cache(partial(_calibrate, examples))
    view = max(
        range(len(VIEWS)),
        key=lambda view: _evidence(examples, view) - HELD_OUT_SAY * held_out(view, 1.0).loss,
    )
    # Not by evidence, which always favours the smoothest points, even where they are more often wrong.
    strength = min(STRENGTHS, key=lambda strength: held_out(view, strength).loss)
    return view, strength, held_out(view, strength)


def _evidence(examples: _Examples, view: int) -> float:
    return Regression.fit(examples.inputs(view, 1.0), examples.targets, NOISE).log_evidence(examples.targets)


def _calibrate(examples: _Examples, view: int, strength: float) -> Calibration:
    inputs, targets = examples.inputs(view, strength), examples.targets
    scores = Regression.fit(inputs, targets, NOISE).left_out(inputs, targets)[:, :-1]
    # Leaving out a class's only label says nothing about the model that has it.
    telling = targets[:, :-1][:, targets[:, :-1].sum(0) > 1].any(1)
    return fit_sharpness(scores[telling].cpu(), targets[telling].argmax(1).cpu())


def _rows_to_guess(pool_size: int, answered: Rows, class_count: int, seed: int) -> Rows:
    wanted = min(max(_GUESSES_PER_CLASS * class_count, _FEWEST_GUESSES), _MOST_GUESSES, pool_size)
    rows = np.random.default_rng(seed).choice(pool_size, wanted, replace=False)
    return rows[~np.isin(rows, answered)]
