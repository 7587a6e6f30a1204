"""A fitted classifier: a linear head on one view of a pool's features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.features import PoolFeatures, Rows
from fewlabels_ml.regression import with_intercept
from fewlabels_ml.views import VIEWS


@dataclass(frozen=True)
class Model:
    weights: NDArray[np.float32]  # [width + 1, classes]
    # Whether each class had a label.
    taught: NDArray[np.bool_]
    # Plain JSON. Prediction reads `view`, `strength` and `sharpness`; the rest tells how it was made.
    recipe: dict[str, Any]

    @property
    def view(self) -> int:
        return [view.name for view in VIEWS].index(self.recipe["view"])

    def predict_rows(self, features: PoolFeatures, rows: Rows) -> NDArray[np.float32]:
        """Probabilities, [images, classes]."""
        return self._predict(features.points(rows, self.view, self.recipe["strength"]))

    def predict_new(self, features: PoolFeatures, embeddings: NDArray[np.float16]) -> NDArray[np.float32]:
        """The same for images outside the pool."""
        return self._predict(features.new_points(embeddings, self.view, self.recipe["strength"]))

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {"weights": self.weights, "taught": self.taught}

    def _predict(self, points: Tensor) -> NDArray[np.float32]:
        scores = with_intercept(points) @ torch.tensor(self.weights)
        return (
            taught_first(scores, torch.tensor(self.taught)).mul(self.recipe["sharpness"]).softmax(1).numpy()
        )


def taught_first(scores_nc: Tensor, taught_c: Tensor) -> Tensor:
    """A class with no label keeps its chance, but never comes first."""
    best_n1 = scores_nc.masked_fill(~taught_c, -torch.inf).amax(1, keepdim=True)
    return torch.where(taught_c, scores_nc, torch.minimum(scores_nc, best_n1 - 1e-3))


def load_model(tensors: Mapping[str, NDArray[Any]], recipe: dict[str, Any]) -> Model:
    return Model(tensors["weights"], tensors["taught"], recipe)
