"""What a head believes about some images. Strategies see a head through this alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.heads.fitting import Fit
from fewlabels_ml.heads.model import WEIGHT_SCALE, without_vacant
from fewlabels_ml.heads.outputs import summed_bald
from fewlabels_ml.heads.regression import with_intercept
from fewlabels_ml.heads.terms import sketch, taught_scores
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows

SAMPLES = 64
WANTING_BELOW = 0.5
# Sampled probabilities held at once, in numbers.
_BUDGET = 2**25


class Posterior:
    """Its mean is the sum of the terms' scores. Its covariance is that of a regression on `inputs`.

    "None of these", once someone has answered it, is one more class here.
    """

    def __init__(self, fitted: Fit, space: Space, rows: Rows, device: str) -> None:
        self._fitted, self._space, self._device = fitted, space, device
        self._points, self._shares = space.at(rows, device), fitted.model.shares
        model = fitted.answered
        self._parts = {name: torch.tensor(part, device=device) for name, part in model.centres.items()}
        if model.vacant is not None:
            self._parts["vacant"] = torch.tensor(model.vacant, device=device)
        self._columns = model.columns.shape[1]
        self.outputs = model.outputs
        self.inverse_temperature = fitted.model.inverse_temperature
        self.noise = fitted.sketched.noise
        # Where a class may simply not apply, that is one more to be unsure between.
        self.classes_seen = int(model.taught.sum()) + (model.none is not None or model.is_multi_label)
        self.has_seen_all = bool(
            (model.taught if model.vacant is None else model.taught | model.vacant).all()
        )

    @cached_property
    def inputs(self) -> Tensor:
        return with_intercept(sketch(self._points, self._shares))

    @cached_property
    def weights(self) -> Tensor:
        """Those that come nearest to the scores, on `inputs`."""
        return self._fitted.sketched.mean()[:, : self._columns]

    @cached_property
    def scores(self) -> Tensor:
        columns = self._fitted.answered.columns.to(self._device)
        return without_vacant(taught_scores(self._points, self._shares, columns, self._parts), self._parts)

    @cached_property
    def probabilities(self) -> Tensor:
        return self.outputs.probabilities(self.inverse_temperature * self.scores)

    def wanting(self) -> list[int]:
        """Of yes-or-no classes, those with far fewer yeses than most, the fewest first."""
        sizes = self._fitted.sizes
        if not self._fitted.model.is_multi_label:
            return []
        order = np.argsort(sizes, kind="stable")
        return [int(named) for named in order if 0 < sizes[named] < WANTING_BELOW * sizes.mean()]

    def root(self, asked: Rows) -> Tensor:
        """Of the weights' covariance, as it will be once the `asked` rows have been answered."""
        sketched = self._fitted.sketched
        regression = replace(sketched, moments_dc=sketched.moments_dc[:, :0])  # no class changes it
        return (regression.expecting(self._inputs_of(asked)) if len(asked) else regression).root()

    def affordable(self, samples: int = SAMPLES) -> int:
        """For how many images samples may be held at once."""
        return max(1, _BUDGET // (samples * self._columns))

    def sample(
        self, positions: Sequence[int] | NDArray[np.int64], asked: Rows, seed: int, samples: int = SAMPLES
    ) -> Tensor:
        """Probabilities [images, samples, classes], under the same weight samples for every image."""
        index = torch.tensor(np.asarray(positions), device=self.inputs.device)
        directions = WEIGHT_SCALE * self.inputs[index] @ self.root(asked)
        if len(index) < directions.shape[1]:
            # The same joint distribution, from fewer random numbers.
            directions = torch.linalg.qr(directions.T.cpu()).R.T.to(directions)
        generator = torch.Generator().manual_seed(seed)
        noise = torch.randn(directions.shape[1], samples * self._columns, generator=generator).to(directions)
        scores = (directions @ noise).view(len(index), samples, -1).add_(self.scores[index, None])
        return self.outputs.probabilities(scores.mul_(self.inverse_temperature))

    def bald(self, positions: Sequence[int] | NDArray[np.int64], asked: Rows, seed: int) -> Tensor:
        return summed_bald(self.outputs, self.sample(positions, asked, seed))

    def _inputs_of(self, rows: Rows) -> Tensor:
        return with_intercept(sketch(self._space.at(rows, self._device), self._shares))
