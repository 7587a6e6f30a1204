"""From labels to a model: the terms' scores are added, once guesses about the pool have taught them too."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fewlabels_ml.devices import graph_device
from fewlabels_ml.heads.answers import NOISE, Answers
from fewlabels_ml.heads.attention import attended_left_out, class_votes
from fewlabels_ml.heads.ensemble import Ensemble, Weighing, chosen_places
from fewlabels_ml.heads.incremental import fit_ensemble
from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.heads.model import Model
from fewlabels_ml.heads.multi_label import YesNoHead
from fewlabels_ml.heads.name_guesses import corrected, with_name_guesses
from fewlabels_ml.heads.partial_labels import partial_weights, vacant_classes, with_unseen_leaves
from fewlabels_ml.heads.pseudo_labels import graph_guesses, guess_worth, self_trained, with_guesses
from fewlabels_ml.heads.regression import Regression, with_intercept
from fewlabels_ml.heads.terms import Shares, Term, described, inputs_of, sketch
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows
from fewlabels_ml.statistics.calibration import (
    fit_inverse_temperature,
    matching_inverse_temperature,
    usual_correction,
)

METHODS = ("head", "label-propagation", "matching")
# With this many labels a class, self-training adds nothing.
GUESSING_UNTIL = 20
_CALIBRATION_ROWS = 2000
_GUESSES_PER_CLASS, _FEWEST_GUESSES, _MOST_GUESSES = 80, 4096, 16384
# With more classes each would get under 16 guesses. Half as many already do more harm than good.
_MOST_SELF_TRAINED = _MOST_GUESSES // 16


@dataclass(frozen=True)
class Fit:
    """A model, and what picking needs beside it."""

    model: Model
    # From people's answers alone: guesses must not make the model look sure of what nobody has seen.
    answered: Model
    # The same answers on the sketch, for their covariance. The last column is "none of these".
    sketched: Regression
    # How many labels name each class.
    sizes: Rows


def fit_model(
    space: Space, labels: Labels, method: str = "head", seed: int = 0, device: str = "cpu"
) -> Model | None:
    """None while there is no label."""
    fitted = fit(space, labels, labels.rows[:0], method, seed, device)
    return fitted.model if fitted else None


def fit(space: Space, labels: Labels, rejected: Rows, method: str, seed: int, device: str) -> Fit | None:
    """`rejected` are the rows that belong to no class."""
    if method not in METHODS:
        raise ValueError(f"there is no method named {method!r}; choose from {', '.join(METHODS)}")
    if not labels.classes.size:
        return None
    fit_for_task = _fit_multi_label if labels.is_multi_label else _fit_single_label
    fitted = fit_for_task(space, labels, rejected, method, seed, graph_device(device))
    return replace(fitted, model=replace(fitted.model, root=fitted.sketched.root().half().cpu().numpy()))


def _fit_multi_label(
    space: Space, labels: Labels, rejected: Rows, method: str, seed: int, device: str
) -> Fit:
    head = YesNoHead(space, labels, device)
    model = answered = head.model(method)
    if method == "label-propagation":
        model = head.propagated(answered, _rows_to_guess(len(space), labels.rows, labels.class_count, seed))
    return Fit(model, answered, head.sketched(), labels.sizes())


def _fit_single_label(
    space: Space, labels: Labels, rejected: Rows, method: str, seed: int, device: str
) -> Fit:
    labels = with_name_guesses(labels)
    vacant = vacant_classes(labels)
    answers = Answers.of(space, labels.finest(), rejected, device, vacant)
    ensemble, taught = fit_ensemble(answers), answers.targets.any(0)
    recipe: dict[str, Any] = {"method": method, "looks": described(ensemble.shares), "noise": NOISE}
    recipe["correction"] = usual_correction(len(answers.classes) + answers.untaught)
    recipe |= {"inverse_temperature": ensemble.inverse_temperature, "left_out_error": ensemble.left_out_error}
    if labels.name_guesses is not None:
        recipe["name_guesses"] = True
    model = answered = _added(answers, ensemble, taught, recipe)
    classes = int(taught.sum())
    may_gain = len(answers.independent) < GUESSING_UNTIL * classes and classes <= _MOST_SELF_TRAINED
    if method == "matching":
        model = _attending(answers.take(chosen_places(answers)), ensemble.shares, recipe)
    elif method != "head" or labels.warm_start is not None or may_gain:
        model = _with_guesses(answers, ensemble, labels, recipe, seed)
    if vacant is not None and model.keys is None:
        more = partial_weights(ensemble, answers, labels).numpy() if labels.is_partial().any() else 0
        answered = replace(answered, weights=answered.weights + more)
        model = replace(model, weights=with_unseen_leaves(model.weights, labels) + more)
    sketched = replace(ensemble.sketched, moments_dc=answers.widened(ensemble.sketched.moments_dc))
    return Fit(replace(model, vacant=vacant), replace(answered, vacant=vacant), sketched, labels.sizes())


def left_out_scores(space: Space, labels: Labels) -> Tensor:
    """[finest labels, classes]: what the model would say of each one's item, had it been left out."""
    answers = Answers.of(space, labels.finest(), labels.rows[:0], "cpu")
    return answers.widened(Weighing(answers).left_out_scores())[:, :-1]


def _with_guesses(
    answers: Answers, ensemble: Ensemble, labels: Labels, recipe: dict[str, Any], seed: int
) -> Model:
    """The linear terms also learn from guesses about a sample of the pool."""
    shares, taught, start = ensemble.shares, answers.targets.any(0), ensemble.regressions
    space, device = answers.space, str(answers.targets.device)
    if labels.warm_start is not None:
        taught = torch.cat([torch.ones_like(taught[:-1]), taught[-1:]])
    guessed = _rows_to_guess(len(space), answers.rows, int(taught.sum()), seed)
    points, worth = space.at(guessed, device), guess_worth(len(answers.independent) / int(taught.sum()))
    inputs = {term: with_intercept(inputs_of(points, term, ensemble.centres)) for term in shares}
    fixed = answers.targets.new_zeros(len(guessed), len(taught))
    for term, weights in ensemble.kernel_weights.items():
        fixed += inputs[term] @ (shares[term] * weights)

    def scores(regressions: Mapping[Term, Regression], rows: int | None = None) -> Tensor:
        parts = (inputs[term][:rows] @ (shares[term] * each.mean()) for term, each in regressions.items())
        return sum(parts, fixed[:rows])

    def taught_by(regressions: Mapping[Term, Regression], guesses: Tensor) -> dict[Term, Regression]:
        # A view that is not spread is there for what the neighbours blur, and guesses would blur it too.
        spread = {
            t: with_guesses(each, inputs[t], guesses, worth) for t, each in regressions.items() if t.strength
        }
        return {**regressions, **spread}

    if labels.warm_start is not None:
        earlier = labels.warm_start[guessed]
        if labels.name_guesses is not None:
            earlier = corrected(earlier, guessed, labels.finest(), space)
        targets = pad(torch.tensor(earlier[:, None] == answers.classes, device=device).float(), (0, 1))
        # Every view, or those that know only the few labeled classes would outvote the rest.
        start = {term: with_guesses(each, inputs[term], targets, worth) for term, each in start.items()}
    if recipe["method"] == "head":
        guesses, guesser = (
            self_trained(scores(start), lambda given: scores(taught_by(start, given)), taught),
            "self-training",
        )
    else:
        view = max(space.spread, key=lambda view: sum(s for term, s in shares.items() if term.view == view))
        sources, wanted = (torch.tensor(rows, device=device) for rows in (answers.rows, guessed))
        guesses, guesser = graph_guesses(space.graph.weights(view, device), sources, answers.targets, wanted)
    final = taught_by(start, guesses)
    # Guesses agree with the labels that they came from, so only the head without them can be tested.
    before, after = (scores(each, _CALIBRATION_ROWS)[:, :-1].cpu() for each in (start, final))
    matched = matching_inverse_temperature(after, before, ensemble.inverse_temperature, answers.untaught)
    recipe = recipe | {"pseudo_labels": guesser, "inverse_temperature": matched}
    return _added(answers, replace(ensemble, regressions=final), taught, recipe)


def _added(answers: Answers, ensemble: Ensemble, taught: Tensor, recipe: dict[str, Any]) -> Model:
    means = {term: each.mean() for term, each in ensemble.regressions.items()} | dict(ensemble.kernel_weights)
    weights = torch.cat([share * means[term] for term, share in ensemble.shares.items()])
    centres = {name: points.cpu().numpy() for name, points in ensemble.centres.items()}
    return replace(_model(answers, weights, taught, recipe), centres=centres)


def _attending(chosen: Answers, shares: Shares, recipe: dict[str, Any]) -> Model:
    keys, targets, telling = sketch(chosen.points, shares).cpu(), chosen.targets.cpu(), chosen.telling.cpu()
    scores = attended_left_out(keys, targets)[telling, :-1]
    fitted = fit_inverse_temperature(scores, targets[telling].argmax(1), chosen.untaught)
    recipe = recipe | {"inverse_temperature": fitted}
    return replace(_model(chosen, class_votes(targets), targets.any(0), recipe), keys=keys.numpy())


def _model(answers: Answers, weights: Tensor, taught: Tensor, recipe: dict[str, Any]) -> Model:
    """Both have the columns of the answers' targets."""
    columns, taught = answers.widened(weights.cpu()).numpy(), answers.widened(taught)
    none = columns[:, -1].copy() if taught[-1] else None
    return Model(columns[:, :-1].copy(), taught[:-1].cpu().numpy(), recipe, none=none)


def _rows_to_guess(pool_size: int, answered: Rows, class_count: int, seed: int) -> Rows:
    wanted = min(max(_GUESSES_PER_CLASS * class_count, _FEWEST_GUESSES), _MOST_GUESSES, pool_size)
    rows = np.random.default_rng(seed).choice(pool_size, wanted, replace=False)
    return rows[~np.isin(rows, answered)]
