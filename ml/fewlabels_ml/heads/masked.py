"""A regression for each class on the answers that are known for it, with exact leave-one-out predictions.

Classes mostly know the same answers. So one regression is fitted on those, and each class corrects it for the
few in which it differs (Woodbury's identity). Names carry the axis order: n answers in play, t tested ones,
k those of a correction, d features, c classes.
"""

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
Marks = NDArray[np.bool_]


class _Correction(NamedTuple):
    classes: Tensor
    # Otherwise it starts from the prior.
    is_of_common: bool
    places: Rows
    # Negative for a common answer that these classes do not know.
    weights: Tensor


class Masks:
    """Which answers each class learns from. `tested` are the places of those to leave out in turn."""

    def __init__(self, labels: Labels, tested: Rows, device: str) -> None:
        known = labels.classes != UNKNOWN
        self.is_common = 2 * np.count_nonzero(known, axis=1) > np.count_nonzero(known.any(0))
        known_cn = np.ascontiguousarray(known.T)
        kinds = numbered(known_cn)
        most = max(_ALLOWED_EACH, _MOST_CORRECTED // (int(kinds.max()) + 1))
        self._corrections = []
        for classes in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
            own = known_cn[classes[0]]
            places = np.flatnonzero(own != self.is_common)
            if is_of_common := len(places) <= min(most, int(own.sum())):
                weights = np.where(own[places], 1.0, -1.0)
            else:
                places, weights = _sample(own, (labels.classes[:, classes] == YES).any(1), most)
            on_device = torch.tensor(classes, device=device), torch.tensor(weights, device=device).float()
            self._corrections.append(_Correction(on_device[0], is_of_common, places, on_device[1]))
        # The places of the answers whose inputs `fit` needs.
        self.in_play: Rows = np.unique(np.concatenate([tested, *(each.places for each in self._corrections)]))
        self._tested = self.in_play.searchsorted(tested)
        self._targets_nc = torch.tensor(labels.classes[self.in_play] == YES, device=device).float()
        counts_nc = torch.zeros_like(self._targets_nc)
        for classes_c, is_of_common, places, weights_k in self._corrections:
            counts_n = torch.tensor(self.is_common[self.in_play] & is_of_common).to(counts_nc)
            counts_n[self.in_play.searchsorted(places)] += weights_k
            counts_nc[:, classes_c] = counts_n[:, None]
        self._counts_tc = counts_nc[self._tested]

    def fit(self, prior: Regression, common: Regression, inputs_nd: Tensor) -> tuple[Tensor, Tensor]:
        """The weights, [d, c], and the tested answers' leave-one-out predictions, [t, c].

        `common` has the common answers, with a target of 0 for an unknown one, which is taken out again here.
        """
        weights_dc, leverages_tc = torch.empty_like(prior.moments_dc), torch.empty_like(self._counts_tc)
        for is_of_common in {each.is_of_common for each in self._corrections}:
            start = prior + common if is_of_common else prior
            # In these coordinates the start's Gram matrix is the identity.
            whitening_dd = start.root() / start.noise**0.5
            white_nd, means_dc = inputs_nd @ whitening_dd, whitening_dd.T @ start.moments_dc
            tested_td = white_nd[self._tested]
            leverages_t, own = tested_td.square().sum(1), []
            for classes_c, _, places, weights_k in (
                each for each in self._corrections if each.is_of_common == is_of_common
            ):
                at = torch.from_numpy(self.in_play.searchsorted(places))
                white_kd = white_nd[at]
                left, right = _inverse_less(white_kd, weights_k)
                targets_kc = weights_k[:, None] * self._targets_nc[at[:, None], classes_c]
                moments_dc = means_dc[:, classes_c] + white_kd.T @ targets_kc
                means_dc[:, classes_c] = moments_dc - left.T @ (right @ moments_dc)
                both_2kt = (torch.cat([left, right]) @ tested_td.T).view(2, len(left), len(tested_td))
                leverages_tc[:, classes_c] = (leverages_t - both_2kt.prod(0).sum(0))[:, None]
                own.append(classes_c)
            weights_dc[:, torch.cat(own)] = whitening_dd @ means_dc[:, torch.cat(own)]
        leverages_tc.mul_(self._counts_tc).clamp_(max=0.999)
        predicted_tc, targets_tc = inputs_nd[self._tested] @ weights_dc, self._targets_nc[self._tested]
        return weights_dc, (predicted_tc - leverages_tc * targets_tc) / (1 - leverages_tc)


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
