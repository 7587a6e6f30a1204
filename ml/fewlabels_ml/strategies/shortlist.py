"""The default strategy: shortlist what tells most about the pool's doubtful images, then BatchBALD.

Names carry the axis order: n candidates, k observed ones, d features.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.strategies.candidates import Batch, Candidates, best_apart

# A longer shortlist lets BatchBALD drift toward outliers, and costs accuracy.
SHORTLIST_FACTOR = 1.2
# While a class has no label, this share of a batch goes to the images least like any that has one.
SEARCH_SHARE = 0.3
# This share goes to the likeliest members of the classes that have too few yeses, in turn.
RARE_SHARE = 0.3
_OUTCOMES = 200
# BatchBALD's time grows with the classes that it tells apart for each image.
_CLASSES = 128


@dataclass(frozen=True)
class VarianceDrop:
    """How much each image's label would shrink the weighted sum of all images' predictive variances."""

    # The covariance of two images' scores was the product of their rows, before any was observed.
    spread_nd: Tensor
    noise: float
    interest_dd: Tensor
    left_dd: Tensor
    reach_n: Tensor
    variances_n: Tensor

    @classmethod
    def of(cls, spread_nd: Tensor, weights_n: Tensor, noise: float) -> "VarianceDrop":
        interest_dd = (spread_nd.T * weights_n) @ spread_nd
        left_dd = torch.eye(spread_nd.shape[1], device=spread_nd.device)
        reach_n = (spread_nd @ interest_dd).mul_(spread_nd).sum(1)
        return cls(spread_nd, noise, interest_dd, left_dd, reach_n, spread_nd.norm(dim=1).square())

    def gains(self) -> Tensor:
        return self.reach_n / (self.variances_n + self.noise)

    def observing(self, positions: list[int]) -> "VarianceDrop":
        """A low-rank update. It needs no label: the variance does not depend on it."""
        left_dd, steps = self.left_dd, []
        for observed_d in self.spread_nd[positions]:
            step_d = left_dd @ observed_d
            steps.append(step_d := step_d / (observed_d @ step_d + self.noise).sqrt())
            left_dd = left_dd - torch.outer(step_d, step_d)
        steps_kd = torch.stack(steps)
        pulls_kd = steps_kd @ self.interest_dd
        shifts_kn, crosses_kn = (torch.cat([steps_kd, pulls_kd @ self.left_dd]) @ self.spread_nd.T).chunk(2)
        reach_n = self.reach_n + (shifts_kn * (pulls_kd @ steps_kd.T @ shifts_kn - 2 * crosses_kn)).sum(0)
        variances_n = self.variances_n - shifts_kn.square().sum(0)
        return replace(self, left_dd=left_dd, reach_n=reach_n, variances_n=variances_n)


class ShortlistBatches:
    """Each call picks a batch. The variances carry over, so every batch must be asked before the next."""

    def __init__(self, candidates: Candidates, posterior: Posterior) -> None:
        self._candidates, self._posterior = candidates, posterior
        weights_n = posterior.outputs.doubts(posterior.scores).clamp(min=1e-9)
        spread_nd = posterior.inputs @ posterior.root(candidates.asked)
        self._drop = VarianceDrop.of(spread_nd, weights_n, posterior.noise)
        self._wanting = posterior.wanting()

    def __call__(self, count: int) -> Batch:
        candidates = self._candidates
        shortlist = self._shortlist(
            count, min(math.ceil(SHORTLIST_FACTOR * count), int(candidates.open.sum()))
        )
        probs_nkc = self._posterior.sample(
            [at for at, _ in shortlist], candidates.asked, candidates.new_seed()
        )
        order = self._posterior.outputs.batchbald(
            probs_nkc, count, _OUTCOMES, candidates.new_seed(), _CLASSES
        )
        self._drop = self._drop.observing([shortlist[index][0] for index in order])
        return [shortlist[index] for index in order]

    def _shortlist(self, count: int, size: int) -> Batch:
        candidates, drop = self._candidates, self._drop
        fresh, taken = candidates.fresh(), ~candidates.open
        shortlist: Batch = []
        searching = 0 if self._posterior.has_seen_all else round(SEARCH_SHARE * count)
        seeking = searching + min(round(RARE_SHARE * count), len(self._wanting))
        while len(shortlist) < size and (len(shortlist) < count or fresh.any()):
            if len(shortlist) < searching:
                utilities_n, reason = drop.variances_n, "coverage"
            elif len(shortlist) < seeking:
                self._wanting.append(named := self._wanting.pop(0))
                utilities_n, reason = self._posterior.scores[:, named], "informative"
            else:
                utilities_n, reason = drop.gains(), "informative"
            best = best_apart(utilities_n.cpu().numpy(), fresh, taken)
            shortlist.append((best, reason))
            drop = drop.observing([best])
            taken[best] = True
            fresh &= ~taken & ~candidates.near(candidates.rows[[best]])
        return shortlist
