"""The pool's centre and each image's nearest neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import torch


@dataclass(frozen=True)
class PoolGraph:
    centre: npt.NDArray[Any]
    neighbours: npt.NDArray[Any]

    def __len__(self) -> int:
        return len(self.neighbours)

    def to_tensors(self) -> dict[str, npt.NDArray[Any]]:
        return {"centre": self.centre, "neighbours": self.neighbours}

    @classmethod
    def from_tensors(cls, tensors: dict[str, npt.NDArray[Any]]) -> "PoolGraph":
        return cls(**tensors)


def unit_rows(embeddings: npt.NDArray[Any], centre: npt.NDArray[Any]) -> torch.Tensor:
    parts = torch.nn.functional.normalize(torch.from_numpy(embeddings.astype(np.float32) - centre), dim=-1)
    return parts.flatten(1) * 0.5**0.5


def build_graph(
    embeddings: npt.NDArray[np.float16], previous: PoolGraph | None = None, device: str = "cpu"
) -> PoolGraph:
    centre = embeddings.mean(0, dtype=np.float32)
    points = unit_rows(embeddings, centre)
    nearest = [(part @ points.T).topk(min(15, len(points))).indices for part in points.split(1024)]
    return PoolGraph(centre, torch.cat(nearest).int().numpy())
