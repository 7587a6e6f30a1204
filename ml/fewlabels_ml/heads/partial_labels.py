"""Learning from "bird" once "sparrow" has labels: what it adds about birds goes to every kind of bird alike.

Sharing such a label out among the kinds instead would teach the model its own mistakes between them.
Names carry the axis order: n partial labels, p the parents that they name, d features, c classes.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.heads.answers import Answers
from fewlabels_ml.heads.ensemble import Ensemble
from fewlabels_ml.heads.labels import NO_PARENT, Labels, evenly
from fewlabels_ml.heads.regression import with_intercept
from fewlabels_ml.heads.terms import centres_name

# The part of a change in a parent's score that each class below it gets.
HANDED_DOWN = 0.8
# A leaf without a label weighs as much as this many labels of its relatives.
UNSEEN_WORTH = 2
_MOST_PARTIAL = 8192


def vacant_classes(labels: Labels) -> NDArray[np.bool_] | None:
    """The parents that stand for nothing but their children. None without a tree."""
    if labels.parents is None or (labels.parents == NO_PARENT).all():
        return None
    return np.isin(np.arange(labels.class_count), np.setdiff1d(labels.parents, labels.finest().classes))


def partial_weights(ensemble: Ensemble, answers: Answers, labels: Labels) -> Tensor:
    """[d, c], to add to those of a model of the finest labels.

    The sum of a parent's columns is a regression of being below it. These labels change it by so much.
    """
    partial = labels.take(evenly(np.flatnonzero(labels.is_partial()), _MOST_PARTIAL))
    named, device = np.unique(partial.classes), answers.targets.device
    is_below_cp = (labels.lineages(np.arange(labels.class_count))[:, :, None] == named).any(1)
    # "Animal" says nothing about "bird".
    is_above_pp = is_below_cp[named].T & ~np.eye(len(named), dtype=np.bool_)
    below_cp = torch.tensor(is_below_cp, device=device).float()
    known_np = torch.tensor(~is_above_pp[named.searchsorted(partial.classes)], device=device)
    points, changes = answers.space.at(partial.rows, str(device)), []
    linear = sum(ensemble.shares[term] for term in ensemble.regressions)
    for term, share in ensemble.shares.items():
        if term.has_kernel:
            changes.append(below_cp.new_zeros(len(ensemble.centres[centres_name(term)]) + 1, len(named)))
            continue
        fine, inputs_nd = ensemble.regressions[term], with_intercept(points(term.look))
        before_dp = fine.mean()[:, :-1] @ below_cp[answers.classes]
        errors_np = known_np * (below_cp[partial.classes] - inputs_nd @ before_dp)
        unchanged = replace(fine, moments_dc=torch.zeros_like(before_dp))
        after = unchanged.with_examples(inputs_nd, errors_np, inputs_nd.new_ones(len(inputs_nd)))
        changes.append(share / linear * after.mean())
    return (HANDED_DOWN * torch.cat(changes) @ normalize(below_cp, p=1).T).cpu()


def with_unseen_leaves(weights_dc: NDArray[np.float32], labels: Labels) -> NDArray[np.float32]:
    """A leaf without a label scores a part of what its labeled relatives do, less as their labels grow.

    Otherwise the first "sparrow" would make every bird a sure one.
    """
    sizes_c, lineages = labels.finest().sizes(), labels.lineages(np.arange(labels.class_count))
    taught = np.flatnonzero(sizes_c)
    is_leaf_c = ~np.isin(np.arange(labels.class_count), lineages[:, 1:])
    unseen = np.flatnonzero(is_leaf_c & ~np.isin(lineages, taught).any(1))
    has_relatives = np.isin(lineages[unseen], lineages[taught]) & (lineages[unseen] != NO_PARENT)
    nearest = np.where(has_relatives.any(1), lineages[unseen, has_relatives.argmax(1)], NO_PARENT)
    weights_dc = weights_dc.copy()
    for parent in np.setdiff1d(nearest, NO_PARENT):
        leaves, relatives = unseen[nearest == parent], taught[(lineages[taught] == parent).any(1)]
        part = 1 / (1 + sizes_c[relatives].sum() / (UNSEEN_WORTH * len(leaves)))
        weights_dc[:, leaves] += part * weights_dc[:, relatives].sum(1, keepdims=True)
    return weights_dc
