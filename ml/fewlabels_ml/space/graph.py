"""Each image's nearest neighbours in each view, and the weighted graph that they make."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from fewlabels_ml.devices import graph_device, where_it_fits
from fewlabels_ml.space.formats import by_view
from fewlabels_ml.space.neighbours import Neighbours, nearest
from fewlabels_ml.space.novelty import Novelty, Origins, fit_novelty
from fewlabels_ml.space.views import ROWS_AT_ONCE, Basis, Stored, fit_basis

NEIGHBOURS = 15
# A link that only one end names counts this much: it mostly leads to a hub, which is near to everything.
_ONE_SIDED = 0.05
# The basis is fitted again, and the graph built anew, when the pool has grown by this factor.
_REFIT_GROWTH = 2
# Or sooner, once this part of the pool is new and lies to one side: the old axes would blur its classes.
_NEWEST_SHARE, _FEWEST_NEW, _OFFSET = 0.1, 20, 0.2


@dataclass(frozen=True)
class PoolGraph:
    basis: Basis
    basis_rows: int
    # Both [the basis's graph views, images, neighbours], the nearest first.
    neighbours: NDArray[np.int32]
    similarities: NDArray[np.float16]
    # None in a snapshot that is older than it.
    novelty: Novelty | None
    # By row, as the novelty was fitted. None if every item is typical.
    origins: Origins | None = None

    def __len__(self) -> int:
        return int(self.neighbours.shape[1])

    def links(self, view: str) -> tuple[NDArray[np.int32], NDArray[np.float16]]:
        """The neighbours and their similarities."""
        index = self.basis.graph_views.index(view)
        return self.neighbours[index], self.similarities[index]

    def weights(self, view: str, device: str = "cpu", normalised: bool = False) -> Tensor:
        """Sparse and symmetric. `normalised` divides each link by the root of both ends' degrees."""
        (size, count), (neighbours, similarities) = self.neighbours.shape[1:], self.links(view)
        strengths = link_strengths(torch.tensor(similarities)).flatten().numpy()
        starts = np.arange(size + 1) * count
        named = sparse.csr_array((strengths, neighbours.flatten(), starts), shape=(size, size))
        # SciPy adds matrices quickest whose rows are in order, and keeps them so.
        named.sort_indices()
        naming = named.T.tocsr()
        links = named.minimum(naming) + _ONE_SIDED * (named + naming)
        if normalised:
            scales = np.maximum(links.sum(1), 1e-12) ** -0.5
            links.data = np.repeat(scales, np.diff(links.indptr)) * links.data * scales[links.indices]
        offsets, columns, values = map(torch.from_numpy, (links.indptr, links.indices, links.data))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse")
            weights = torch.sparse_csr_tensor(offsets, columns, values, (size, size), check_invariants=False)
            return weights.to(device)

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        links: dict[str, NDArray[Any]] = {"neighbours": self.neighbours, "similarities": self.similarities}
        novelty = vars(self.novelty) if self.novelty else {}
        links |= {} if self.origins is None else {"origins": self.origins}
        return self.basis.to_tensors() | {"basis_rows": np.array([self.basis_rows])} | links | novelty

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "PoolGraph":
        basis, rows = Basis.from_tensors(by_view(tensors)), int(tensors["basis_rows"][0])
        parts = [tensors[field.name] for field in fields(Novelty) if field.name in tensors]
        novelty = Novelty(*parts) if parts else None
        return cls(
            basis, rows, tensors["neighbours"], tensors["similarities"], novelty, tensors.get("origins")
        )


def link_strengths(similarities: Tensor) -> Tensor:
    return similarities.float().clamp(min=0.01) ** 3


def build_graph(
    embeddings: Stored, previous: PoolGraph | None = None, device: str = "cpu", origins: Origins | None = None
) -> PoolGraph:
    """`previous` is the graph of the first rows. It is extended, unless the pool has outgrown its basis."""
    if previous and len(previous) == len(embeddings):
        return previous
    if previous and (len(previous) > len(embeddings) or _has_outgrown(previous, embeddings)):
        previous = None
    return where_it_fits(partial(_graph_of, embeddings, previous, origins), graph_device(device))


def _graph_of(
    embeddings: Stored, previous: PoolGraph | None, origins: Origins | None, device: str
) -> PoolGraph:
    count = min(NEIGHBOURS, len(embeddings) - 1)
    basis = previous.basis if previous else fit_basis(embeddings)
    rows, similarities = [], []
    for view in basis.graph_views:
        points = basis.project(embeddings, view, device)
        found = _extended(previous, view, points, count) if previous else _others(points, 0, count)
        rows.append(found.rows.int().cpu().numpy())
        similarities.append(found.similarities.half().cpu().numpy())
    basis_rows = previous.basis_rows if previous else len(embeddings)
    novelty = fit_novelty(embeddings, origins)
    return PoolGraph(basis, basis_rows, np.stack(rows), np.stack(similarities), novelty, origins)


def _has_outgrown(graph: PoolGraph, embeddings: Stored) -> bool:
    size = len(embeddings)
    if size >= _REFIT_GROWTH * graph.basis_rows:
        return True
    first = size - max(_FEWEST_NEW, int(_NEWEST_SHARE * size))
    newest = np.arange(first, size, -(-(size - first) // ROWS_AT_ONCE))
    return first >= graph.basis_rows and graph.basis.offset_of(embeddings[newest]) > _OFFSET


def _others(points: Tensor, first: int, count: int) -> Neighbours:
    """The neighbours of the points from `first` on. No point is its own neighbour."""
    found = nearest(points[first:] if first else points, points, count + 1)
    is_own = found.rows == torch.arange(first, len(points), device=points.device)[:, None]
    best = found.similarities.masked_fill(is_own, -torch.inf).topk(count)
    return Neighbours(best.values, found.rows.gather(1, best.indices))


def _extended(previous: PoolGraph, view: str, points: Tensor, count: int) -> Neighbours:
    old, (neighbours, similarities) = len(previous), previous.links(view)
    known = Neighbours(
        torch.tensor(similarities, device=points.device).float(),
        torch.tensor(neighbours, device=points.device).long(),
    )
    arrivals = nearest(points[:old], points[old:], count)
    updated = known.merged(Neighbours(arrivals.similarities, arrivals.rows + old), count)
    return Neighbours(*(torch.cat(pair) for pair in zip(updated, _others(points, old, count), strict=True)))
