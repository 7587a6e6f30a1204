"""A regression for each class on the answers that are known for it, with exact leave-one-out predictions.

Classes mostly know the same answers. So one regression is fitted on those, and each class corrects it for the
few in which it differs (Woodbury's identity). Names carry the axis order: n answers in play, t tested ones,
k those of a correction, d features, c classes.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.heads.labels import UNKNOWN, YES, Labels, evenly, numbered
from fewlabels_ml.heads.regression import Regression
from fewlabels_ml.space.views import Rows

# The answers in all corrections together, and those that each may have however many there are.
_MOST_CORRECTED, _ALLOWED_EACH = 32768, 1024
# Among more answers of a class, a common one has too little leverage for a correction to matter.
_MOST_EXACT = 4096
Marks = NDArray[np.bool_]


class _Correction(NamedTuple):
    classes: Tensor
    # Otherwise it starts from the prior.
    is_of_common: bool
    # Among the answers in play. A weight is negative for a common answer that these classes do not know.
    places: Tensor
    weights: Tensor
    # Among the tested answers, those whose leverage it changes.
    touched: Tensor


class Masks:
    """Which answers each class learns from. `tested` are the places of those to leave out in turn."""

    def __init__(self, labels: Labels, tested: Rows, device: str) -> None:
        known = labels.classes != UNKNOWN
        self.is_common = 2 * np.count_nonzero(known, axis=1) > np.count_nonzero(known.any(0))
        plans = list(_plans(labels, np.ascontiguousarray(known.T), self.is_common))
        # The places of the answers whose inputs `fit` needs.
        self.in_play: Rows = np.unique(np.concatenate([tested, *(places for _, _, places, _ in plans)]))
        counts_ct, self._corrections = np.zeros((labels.class_count, len(tested)), np.float32), []
        on_device = partial(torch.tensor, device=device)
        for classes, is_of_common, places, weights in plans:
            changes = np.bincount(places, weights, len(known))[tested]
            counts_ct[classes] = counts_t = changes + (self.is_common[tested] & is_of_common)
            touched = np.flatnonzero(counts_t if np.count_nonzero(counts_t) <= _MOST_EXACT else changes)
            parts = map(on_device, (self.in_play.searchsorted(places), weights.astype(np.float32), touched))
            self._corrections.append(_Correction(on_device(classes), is_of_common, *parts))
        self._tested, self._counts_tc = on_device(self.in_play.searchsorted(tested)), on_device(counts_ct).T
        self._targets_nc = on_device(labels.classes[self.in_play] == YES).float()

    def fit(self, prior: Regression, common: Regression, inputs_nd: Tensor) -> tuple[Tensor, Tensor]:
        """The weights, [d, c], and the tested answers' leave-one-out predictions, [t, c].

        `common` has the common answers, with a target of 0 for an unknown one, which is taken out again here.
        """
        weights_dc, leverages_ct = torch.empty_like(prior.moments_dc), torch.empty_like(self._counts_tc.T)
        for is_of_common in {each.is_of_common for each in self._corrections}:
            own = [each for each in self._corrections if each.is_of_common == is_of_common]
            start = prior + common if is_of_common else prior
            # In these coordinates the start's Gram matrix is the identity.
            whitening_dd = start.root() / start.noise**0.5
            white_nd, means_dc = inputs_nd @ whitening_dd, whitening_dd.T @ start.moments_dc
            classes = torch.cat([each.classes for each in own])
            leverages_ct[classes] = white_nd.norm(dim=1).square()[self._tested]
            for classes_c, _, places_k, weights_k, touched in (each for each in own if len(each.places)):
                left, right = _inverse_less(white_kd := white_nd[places_k], weights_k)
                targets_kc = weights_k[:, None] * self._targets_nc[places_k[:, None], classes_c]
                moments_dc = means_dc[:, classes_c] + white_kd.T @ targets_kc
                means_dc[:, classes_c] = moments_dc - left.T @ (right @ moments_dc)
                white_dt = white_nd[self._tested[touched]].T
                leverages_ct[classes_c[:, None], touched] -= ((left @ white_dt) * (right @ white_dt)).sum(0)
            weights_dc[:, classes] = whitening_dd @ means_dc[:, classes]
        leverages_tc = (leverages_ct.T * self._counts_tc).clamp_(max=0.999)
        predicted_tc, targets_tc = (inputs_nd @ weights_dc)[self._tested], self._targets_nc[self._tested]
        return weights_dc, (predicted_tc - leverages_tc * targets_tc) / (1 - leverages_tc)


def _plans(
    labels: Labels, known_cn: Marks, is_common: Marks
) -> Iterator[tuple[Rows, bool, Rows, NDArray[np.float64]]]:
    """For classes that know the same answers: whether they start from the common ones, and what they add."""
    kinds = numbered(known_cn)
    most = max(_ALLOWED_EACH, _MOST_CORRECTED // (int(kinds.max()) + 1))
    for classes in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
        own = known_cn[classes[0]]
        places = np.flatnonzero(own != is_common)
        if len(places) <= min(most, int(own.sum())):
            yield classes, True, places, np.where(own[places], 1.0, -1.0)
        else:
            yield classes, False, *_sample(own, (labels.classes[:, classes] == YES).any(1), most)


def _inverse_less(white_kd: Tensor, weights_k: Tensor) -> tuple[Tensor, Tensor]:
    """A and B, such that the inverse of I + Z' diag(weights) Z is I - A' B."""
    count, width = white_kd.shape
    if count <= width:
        return white_kd, torch.linalg.solve(white_kd @ white_kd.T + (1 / weights_k).diag(), white_kd)
    identity = torch.eye(width, device=white_kd.device)
    return identity, identity - torch.linalg.inv(torch.addmm(identity, white_kd.T * weights_k, white_kd))


def _sample(known: Marks, has_yes: Marks, most: int) -> tuple[Rows, NDArray[np.float64]]:
    """The known answers' places and weights. Of too many, each stands for several, and yeses are spared."""
    rarer, commoner = sorted((np.flatnonzero(known & has_yes), np.flatnonzero(known & ~has_yes)), key=len)
    kept = evenly(rarer, most // 2)
    pairs = (rarer, kept), (commoner, evenly(commoner, most - len(kept)))
    weights = [np.full(len(some), len(every) / max(len(some), 1)) for every, some in pairs]
    return np.concatenate([some for _, some in pairs]), np.concatenate(weights)
