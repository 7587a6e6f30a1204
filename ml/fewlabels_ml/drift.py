"""Whether some of a pool's images are unlike those that have labels."""

import numpy as np
import torch
from torch import Tensor

from fewlabels_ml.features import PoolFeatures, Rows
from fewlabels_ml.views import VIEWS

# An image is far if its nearest label is further than it is for all but this part of the reference.
USUALLY_FAR = 0.1
# With more of its images far, a part of the pool differs.
MOSTLY = 0.5
FEWEST_IMAGES = 20
_SAMPLE, _LABELS, _GROWTH = 400, 1000, 1.4


class Coverage:
    """The rows given to its methods have no labels."""

    def __init__(self, features: PoolFeatures, labeled: Rows) -> None:
        self._features, self._random = features, np.random.default_rng(0)
        self._labeled = self._points(self._random.permutation(labeled)[:_LABELS])

    def far_share(self, rows: Rows, reference: Rows) -> float | None:
        """None if either has too few images to tell."""
        if min(len(rows), len(reference)) < FEWEST_IMAGES:
            return None
        return float((self._nearness(rows) < self._nearness(reference).quantile(USUALLY_FAR)).float().mean())

    def newest_that_differ(self, by_arrival: Rows) -> tuple[int, float] | None:
        """About how many of the last rows differ from those before, and the share of them that is far."""
        sizes = (FEWEST_IMAGES * 2 * _GROWTH ** np.arange(64)).astype(np.int64)
        shares = {
            int(n): self.far_share(by_arrival[-n:], by_arrival[:-n]) or 0
            for n in sizes[sizes < len(by_arrival)]
        }
        found = [(size, share) for size, share in shares.items() if share > MOSTLY]
        return max(found, key=lambda pair: pair[0] * (pair[1] - MOSTLY), default=None)

    def _nearness(self, rows: Rows) -> Tensor:
        some = self._random.choice(rows, min(len(rows), _SAMPLE), replace=False)
        return (self._points(some) @ self._labeled.T).amax(1)

    def _points(self, rows: Rows) -> Tensor:
        return torch.cat([self._features.points(rows, view, 0.0) for view in range(len(VIEWS))], 1)
