"""All that ranking needs and that does not depend on labels: each view, plain and spread over its graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.blocks import Embeddings, by_encoder
from fewlabels_ml.devices import graph_device, where_it_fits
from fewlabels_ml.space.formats import by_view
from fewlabels_ml.space.graph import NEIGHBOURS, PoolGraph, build_graph, link_strengths
from fewlabels_ml.space.neighbours import Neighbours, exact_nearest
from fewlabels_ml.space.views import (
    GENERAL_VIEWS,
    Rows,
    Stored,
    as_levels,
    encoder_of,
    in_parts,
    kind_of,
    projected,
)

# The part of an item's point that comes from its neighbours, in each round.
SPREAD = 0.75
_ROUNDS = 10
# Spread this many columns at a time, so that a large pool is never held whole in float32.
_COLUMNS = 32


class Look(NamedTuple):
    view: str
    # From 0, the item alone, to 1, as spread over the graph.
    strength: float


# Some items' points in each look: [items, width], of unit length.
Points = Callable[[Look], Tensor]


@dataclass(frozen=True, eq=False)
class Space:
    graph: PoolGraph
    # By view, [items, width], in its projection's steps. An own point has unit length; a spread one less.
    own: Mapping[str, NDArray[Any]]
    spread: Mapping[str, NDArray[Any]]
    # By row: whether it is unlike the rest of the pool.
    unlike: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.graph)

    @property
    def looks(self) -> list[Look]:
        """Spreading wins while labels are few, and caps accuracy once they are many. So both are offered."""
        widest = {encoder_of(view) for view in self.own if view not in self.spread}
        plain = [view for view in self.own if view not in self.spread or encoder_of(view) not in widest]
        return [Look(view, 1.0) for view in self.spread] + [Look(view, 0.0) for view in plain]

    @property
    def encoders(self) -> set[str]:
        return set(map(encoder_of, self.own))

    def without(self, encoder: str) -> "Space":
        """For fitting on the other encoders' views. It shares their arrays."""
        own, spread = (
            {view: points for view, points in views.items() if encoder_of(view) != encoder}
            for views in (self.own, self.spread)
        )
        return replace(self, own=own, spread=spread)

    def at(self, rows: Rows, device: str = "cpu") -> Points:
        def points(look: Look) -> Tensor:
            stored = partial(self.stored, look.view, rows, device=device)
            if look.strength in (0, 1):
                return normalize(stored(spread=bool(look.strength)))
            return blend(stored(spread=False), stored(spread=True), look.strength)

        return cache(points)

    def place(self, embeddings: Embeddings) -> Points:
        """An item from outside the pool borrows from its neighbours in the pool, and changes nothing."""

        def points(look: Look) -> Tensor:
            parts = self.graph.basis.projections[look.view].tensors()
            own = projected(torch.tensor(by_encoder(embeddings)[encoder_of(look.view)]), parts)
            if not len(own) or not look.strength:
                return own
            found = self.nearest(own, look.view, NEIGHBOURS)
            around = self.stored(look.view, found.rows.numpy(), spread=True)
            return borrowed(own, found.similarities, around, spread_for(len(self)), look.strength)

        return cache(points)

    def joined(self, rows: Rows, strength: float, device: str = "cpu") -> Tensor:
        """The general views side by side, of unit length together: for when no label says what matters."""
        points, views = (
            self.at(rows, device),
            [view for view in self.spread if kind_of(view) in GENERAL_VIEWS],
        )
        return torch.cat([points(Look(view, strength)) for view in views], 1).div_(len(views) ** 0.5)

    def stored(self, view: str, rows: Rows | slice, *, spread: bool, device: str = "cpu") -> Tensor:
        levels: Tensor = torch.from_numpy((self.spread if spread else self.own)[view][rows]).to(device)
        return levels.float().mul_(torch.tensor(self.graph.basis.projections[view].steps, device=device))

    def nearest(self, points: Tensor, view: str, count: int) -> Neighbours:
        steps = torch.tensor(self.graph.basis.projections[view].steps)
        return exact_nearest(points * steps, torch.from_numpy(self.own[view]), count)

    def likeness(self, points: Points, count: int) -> Tensor:
        """By row: the sum over the views of its cosine to the nearest of these, if among their nearest."""
        total = torch.zeros(len(self))
        for view in self.spread:
            near = self.nearest(points(Look(view, 0.0)), view, count)
            rows, cosines = near.rows.flatten(), near.similarities.flatten()
            total += torch.zeros_like(total).scatter_reduce(0, rows, cosines, "amax")
        return total

    def is_unlike(self, embeddings: Embeddings) -> NDArray[np.bool_]:
        novelty = self.graph.novelty
        return novelty.is_unlike(embeddings) if novelty else np.zeros(len(embeddings), np.bool_)

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        points = {
            f"{kind}.{view}": part for kind in ("own", "spread") for view, part in vars(self)[kind].items()
        }
        return self.graph.to_tensors() | points | {"unlike": self.unlike}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Space":
        tensors = by_view(tensors)
        graph = PoolGraph.from_tensors(tensors)
        own = {view: tensors[f"own.{view}"] for view in graph.basis.projections}
        spread = {view: tensors[f"spread.{view}"] for view in graph.basis.graph_views}
        return cls(graph, own, spread, tensors.get("unlike", np.zeros(len(graph), np.bool_)))


def build_space(embeddings: Stored, graph: PoolGraph | None = None, device: str = "cpu") -> Space:
    graph = graph or build_graph(embeddings, device=device)
    return where_it_fits(partial(_space_of, embeddings, graph), graph_device(device))


def _space_of(embeddings: Stored, graph: PoolGraph, device: str) -> Space:
    projections, size = graph.basis.projections, len(embeddings)
    own = {
        view: torch.empty(size, len(each.steps), dtype=each.level_type) for view, each in projections.items()
    }
    unlike = np.zeros(size, np.bool_)
    rows = slice(0)
    for some in in_parts(embeddings):
        rows = slice(rows.stop, rows.stop + len(some))
        for view, points in graph.basis.project_each(some, projections, device).items():
            steps = torch.tensor(projections[view].steps, device=device)
            own[view][rows] = as_levels(points / steps, projections[view].level_type)
        if graph.novelty:
            unlike[rows] = graph.novelty.is_unlike(some, True, device)
    spread = {view: _spread(own[view], graph, view, device) for view in graph.basis.graph_views}
    return Space(graph, {view: levels.numpy() for view, levels in own.items()}, spread, unlike)


def _spread(levels: Tensor, graph: PoolGraph, view: str, device: str) -> NDArray[Any]:
    weights, share = graph.weights(view, device, normalised=True), spread_for(len(levels))
    after = torch.empty_like(levels)
    for source, target in zip(levels.split(_COLUMNS, 1), after.split(_COLUMNS, 1), strict=True):
        start = current = source.to(device).float().contiguous()
        for _ in range(_ROUNDS):
            current = torch.addmm(start, weights, current, beta=1 - share, alpha=share)
        target.copy_(as_levels(current, levels.dtype))
    return after.numpy()


def spread_for(pool_size: int) -> float:
    """In a tiny pool an item's neighbours are most of the pool, whatever their class."""
    return SPREAD * min(1.0, pool_size / (10 * NEIGHBOURS))


def borrowed(own: Tensor, similarities: Tensor, around: Tensor, share: float, strength: float) -> Tensor:
    """New items' points, from their own and their neighbours' spread ones, [items, neighbours, width]."""
    mean = (normalize(link_strengths(similarities), p=1)[:, :, None] * around).sum(1)
    return blend(own, own + share * (mean - own), strength)


def blend(own: Tensor, spread: Tensor, strength: float) -> Tensor:
    return normalize(own + strength * (normalize(spread) - own))
