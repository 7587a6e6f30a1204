"""Query synthesis that a person can answer: the image nearest to the most informative point near the data.

Names carry the axis order: n points, d features, k posterior samples, c classes.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.heads.model import WEIGHT_SCALE
from fewlabels_ml.heads.outputs import Outputs
from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.heads.regression import with_intercept
from fewlabels_ml.strategies.candidates import Batch, Candidates, best_apart

_STARTS_PER_PICK, _STEPS, _SAMPLES = 8, 10, 32
# A point stays as near to its start as that image's neighbour of this rank.
_NEIGHBOUR = 10


def information(points_nd: Tensor, weights_kdc: Tensor, outputs: Outputs) -> Tensor:
    """BALD, with a gradient. The weights give logits."""

    def entropy(chances: Tensor) -> Tensor:
        return -(chances * chances.clamp(min=1e-12).log()).sum((-2, -1))

    logits_nkc = torch.einsum("nd,kdc->nkc", with_intercept(points_nd), weights_kdc)
    by_sample = outputs.questions(outputs.probabilities(logits_nkc))
    return entropy(by_sample.mean(1)) - entropy(by_sample).mean(1)


def synthesise(starts_nd: Tensor, radii_n: Tensor, weights_kdc: Tensor, outputs: Outputs) -> Tensor:
    """Gradient ascent on the unit sphere, held within each start's radius."""
    points_nd, radii_n1 = starts_nd, radii_n[:, None]
    with torch.enable_grad():
        for _ in range(_STEPS):
            points_nd = points_nd.detach().requires_grad_()
            total = information(normalize(points_nd), weights_kdc, outputs).sum()
            [slope_nd] = torch.autograd.grad(total, points_nd)
            moved_nd = points_nd + 2 * radii_n1 / _STEPS * normalize(slope_nd) - starts_nd
            within_n1 = (radii_n1 / moved_nd.norm(dim=1, keepdim=True).clamp(min=1e-9)).clamp(max=1)
            points_nd = normalize(starts_nd + within_n1 * moved_nd)
    return points_nd.detach()


def pick_synthesis(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    real_nd, mean_dc = posterior.inputs[:, :-1], posterior.weights
    noise_kdc = torch.randn(
        _SAMPLES, *mean_dc.shape, generator=torch.Generator().manual_seed(candidates.new_seed())
    )
    weights_kdc = posterior.inverse_temperature * (
        mean_dc + WEIGHT_SCALE * posterior.root(candidates.asked) @ noise_kdc.to(mean_dc)
    )
    # Random starts lie where the data is dense, which keeps the search from outliers.
    chosen = candidates.random.permutation(np.flatnonzero(candidates.open))[: _STARTS_PER_PICK * count]
    starts_nd = real_nd[torch.from_numpy(chosen)]
    nearness_n = (starts_nd @ real_nd.T).topk(min(_NEIGHBOUR + 1, len(real_nd))).values[:, -1]
    points_nd = synthesise(
        starts_nd, (2 - 2 * nearness_n).clamp(min=0).sqrt(), weights_kdc, posterior.outputs
    )
    fresh, taken, picks = candidates.fresh(), ~candidates.open, Batch()
    for point_d in points_nd[information(points_nd, weights_kdc, posterior.outputs).topk(count).indices]:
        best = best_apart((real_nd @ point_d).cpu().numpy(), fresh, taken)
        picks.append((best, "uncertain"))
        taken[best] = True
        fresh &= ~candidates.near(candidates.rows[[best]])
    return picks
