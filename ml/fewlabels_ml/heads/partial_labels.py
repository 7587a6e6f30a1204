"""Learning from "bird" once "sparrow" has labels: expectation maximisation over what lies below it.

Names carry the axis order: n partial labels, d features, c the columns of the answers' targets.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from fewlabels_ml.heads.answers import NOISE, Answers
from fewlabels_ml.heads.ensemble import Ensemble
from fewlabels_ml.heads.labels import NO_PARENT, Labels
from fewlabels_ml.heads.masked import evenly
from fewlabels_ml.heads.regression import Regression, with_intercept
from fewlabels_ml.heads.terms import sketch

ROUNDS = 3
SHARPEN = 1.0
# At first, a leaf without a label is taken to score this on the items of its nearest labeled ancestor.
UNSEEN_SCORE = 0.15
_MOST_PARTIAL = 8192


def unseen_leaves(labels: Labels) -> NDArray[np.int64]:
    """By class: how many leaves without a label have it as their nearest labeled ancestor."""
    assert labels.parents is not None
    is_labeled = np.append(labels.sizes() > 0, False)  # NO_PARENT comes last
    leaves = np.setdiff1d(np.flatnonzero(~is_labeled[:-1]), labels.parents)
    lineages = labels.lineages(leaves)
    nearest = lineages[np.arange(len(leaves)), is_labeled[lineages].argmax(1)]
    return np.bincount(nearest[nearest != leaves], minlength=labels.class_count)


def vacant_classes(labels: Labels) -> NDArray[np.bool_] | None:
    """Parents that stand for nothing but their children. None without a tree."""
    if labels.parents is None or (labels.parents == NO_PARENT).all():
        return None
    return np.isin(np.arange(labels.class_count), labels.parents) & (unseen_leaves(labels) == 0)


def with_partial(ensemble: Ensemble, answers: Answers, labels: Labels) -> Ensemble:
    """Each label is shared out by what all the other answers say of its item. The linear terms learn it."""
    partial = labels.take(evenly(np.flatnonzero(labels.is_partial()), _MOST_PARTIAL))
    device = str(answers.targets.device)
    named, places = np.unique(partial.classes, return_inverse=True)
    is_below = (labels.lineages(answers.classes) == named[:, None, None]).any(2)
    is_below_nc = pad(torch.tensor(is_below[places], device=device), (0, 1))
    is_unseen_c = ~answers.targets.any(0)
    leaves = np.append(unseen_leaves(labels)[answers.classes], 0)
    priors_c = is_unseen_c * torch.tensor(leaves, device=device).clamp(min=1).log()

    def shared_out(scores_nc: Tensor) -> Tensor:
        logits_nc = SHARPEN * ensemble.inverse_temperature * scores_nc + priors_c
        return logits_nc.masked_fill_(~is_below_nc, -torch.inf).softmax(1)

    points = answers.space.at(partial.rows, device)
    inputs = {term: with_intercept(points(term.look)) for term in ensemble.regressions}
    linear = sum(ensemble.shares[term] for term in inputs)
    shares = {term: ensemble.shares[term] / linear for term in inputs}
    scores_nc = UNSEEN_SCORE * is_unseen_c + sum(
        shares[term] * inputs[term] @ each.mean() for term, each in ensemble.regressions.items()
    )
    zeros_nc = torch.zeros_like(scores_nc)
    wider = {t: each + Regression.fit(inputs[t], zeros_nc, NOISE) for t, each in ensemble.regressions.items()}
    for done in range(1, ROUNDS + 1):
        targets_nc = shared_out(scores_nc)
        regressions = {
            term: replace(each, moments_dc=each.moments_dc + inputs[term].T @ targets_nc)
            for term, each in wider.items()
        }
        if done < ROUNDS:
            scores_nc = sum(
                (shares[t] * each.left_out(inputs[t], targets_nc) for t, each in regressions.items()),
                zeros_nc,
            )
    sketched = Regression.fit(with_intercept(sketch(points, ensemble.shares)), targets_nc, NOISE)
    return replace(ensemble, regressions=regressions, sketched=ensemble.sketched + sketched)
