"""All that ranking needs and that does not depend on labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import torch

from fewlabels_ml.graph import PoolGraph, unit_rows


@dataclass(frozen=True)
class PoolFeatures:
    centre: npt.NDArray[Any]
    points: npt.NDArray[Any]

    def __len__(self) -> int:
        return len(self.points)

    def to_tensors(self) -> dict[str, npt.NDArray[Any]]:
        return {"centre": self.centre, "points": self.points}

    @classmethod
    def from_tensors(cls, tensors: dict[str, npt.NDArray[Any]]) -> "PoolFeatures":
        return cls(**tensors)


def pool_features(embeddings: npt.NDArray[np.float16], graph: PoolGraph, device: str = "cpu") -> PoolFeatures:
    own = points = unit_rows(embeddings, graph.centre)
    for _ in range(5):
        around = torch.nn.functional.embedding_bag(torch.tensor(graph.neighbours), points, mode="mean")
        points = 0.4 * own + 0.6 * around
    return PoolFeatures(graph.centre, torch.nn.functional.normalize(points).numpy())
