"""One ranking round: fit a head on the labels, then choose what to ask next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import torch

from fewlabels_ml.features import PoolFeatures
from fewlabels_ml.graph import unit_rows
from fewlabels_ml.information import bald, batchbald

STRATEGIES = ("batchbald", "bald", "random")
METHODS = ("head", "label-propagation")
Rows = npt.NDArray[np.int64]


@dataclass(frozen=True)
class Labels:
    rows: Rows
    classes: Rows
    class_count: int


@dataclass(frozen=True)
class Model:
    weights: npt.NDArray[np.float32]
    recipe: dict[str, Any]

    def predict_rows(self, features: PoolFeatures, rows: Rows) -> npt.NDArray[np.float32]:
        return torch.from_numpy(features.points[rows] @ self.weights).softmax(1).numpy()

    def predict_new(
        self, features: PoolFeatures, embeddings: npt.NDArray[np.float16]
    ) -> npt.NDArray[np.float32]:
        return (unit_rows(embeddings, features.centre) @ torch.tensor(self.weights)).softmax(1).numpy()

    def to_tensors(self) -> dict[str, npt.NDArray[Any]]:
        return {"weights": self.weights}


@dataclass(frozen=True)
class Pick:
    row: int
    score: float
    reason: str
    class_index: int | None
    confidence: float | None


@dataclass(frozen=True)
class Round:
    model: Model | None
    picks: list[Pick]


def load_model(tensors: dict[str, npt.NDArray[Any]], recipe: dict[str, Any]) -> Model:
    return Model(tensors["weights"], recipe)


def fit_model(
    features: PoolFeatures, labels: Labels, method: str = "head", seed: int = 0, device: str = "cpu"
) -> Model | None:
    if not len(labels.rows):
        return None
    points = torch.from_numpy(features.points[labels.rows])
    targets = torch.eye(labels.class_count)[labels.classes]
    weights = torch.linalg.solve(points.T @ points + 0.1 * torch.eye(points.shape[1]), points.T @ targets)
    return Model((6 * weights).contiguous().numpy(), {"method": method})


def rank_round(
    features: PoolFeatures,
    labels: Labels,
    *,
    available: npt.NDArray[np.bool_],
    pending: Rows,
    rejected: Rows,
    strategy: str,
    length: int,
    batch_size: int = 10,
    seed: int = 0,
    method: str = "head",
    device: str = "cpu",
) -> Round:
    model = fit_model(features, labels, method, seed, device)
    random = np.random.default_rng([seed, len(labels.rows)])
    rows = random.permutation(np.flatnonzero(available))[: 3 * length]
    if model is None:
        return Round(None, [Pick(int(row), 0.0, "random", None, None) for row in rows[:length]])
    noise = random.standard_normal((32, *model.weights.shape), dtype=np.float32)
    probs = torch.from_numpy(features.points[rows] @ (model.weights + noise)).transpose(0, 1).softmax(2)
    scores, mean = bald(probs), model.predict_rows(features, rows)
    order = list(range(len(rows)))[:length] if strategy == "random" else batchbald(probs, length, 50)
    reason = "random" if strategy == "random" else "informative"
    return Round(
        model,
        [
            Pick(int(rows[i]), float(scores[i]), reason, int(mean[i].argmax()), float(mean[i].max()))
            for i in order
        ],
    )
