"""Ways of looking at an item, fitted to the pool. The labels decide later how much each one counts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.blocks import BLOCKS, MAIN, TRAINED, Embeddings, by_encoder

Rows = NDArray[np.int64]


class Stored(Protocol):
    """Embeddings that need not all be in memory. An array of them is one too."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | Rows, /) -> Embeddings: ...


class View(NamedTuple):
    # Each block's part of the squared length.
    shares: Mapping[str, float]
    # 0 leaves the principal axes as they are, 1 gives them all the same variance.
    whitening: float
    width: int
    # Each channel is scaled to the same variance, and each block is whitened alone before they are joined.
    standardised: bool = False
    has_graph: bool = True


# A few loud axes, such as overall colour, drown the rest of an inner layer unless it is partly whitened.
VIEWS = {
    "object": View({"summary": 1}, 0.0, 256),
    "texture": View({"summary": 0.4, "mean": 0.6}, 0.5, 256),
    "centre": View(dict.fromkeys(("early centre", "centre", "late centre"), 1), 0.5, 256, True),
    "surface": View(dict.fromkeys(("early mean", "mean", "deviation"), 1), 0.0, 128, True),
    "all": View(dict.fromkeys(BLOCKS, 1), 0.0, 512, True, has_graph=False),
}
GENERAL_VIEWS = ("object", "texture")
_AXES_PER_BLOCK, _BLOCK_WHITENING = 128, 0.5
_SAMPLE = 16384
ROWS_AT_ONCE = 8192
# Points are stored in 8 bits. Those that come after the sample may lie a little further out.
_LEVELS, _HEADROOM = 127, 1.25


@dataclass(frozen=True)
class Projection:
    """From one encoder's embeddings to the points of one view."""

    blocks: NDArray[np.int64]
    # Both [blocks, embedding width].
    centre: NDArray[np.float32]
    scale: NDArray[np.float32]
    # [blocks * embedding width, width], the loudest last.
    axes: NDArray[np.floating]
    # [width]: what one level of a stored point stands for.
    steps: NDArray[np.float32]

    def tensors(self, device: str = "cpu") -> dict[str, Tensor]:
        return {name: torch.tensor(part, device=device) for name, part in vars(self).items()}

    @property
    def level_type(self) -> torch.dtype:
        """One without steps is from feature cache 1, and its models must keep answering as they did."""
        return torch.int8 if self.steps.max() < 1 else torch.float16


def as_levels(values: Tensor, level_type: torch.dtype) -> Tensor:
    whole = values if level_type.is_floating_point else values.round().clamp_(-_LEVELS, _LEVELS)
    return whole.to("cpu", level_type)


def projected(embeddings: Tensor, parts: Mapping[str, Tensor]) -> Tensor:
    """[items, width], each of unit length. `parts` are a projection's tensors."""
    centred = (embeddings[:, parts["blocks"]].float() - parts["centre"]) * parts["scale"]
    return normalize(normalize(centred, dim=2).flatten(1) @ parts["axes"].float())


def encoder_of(view: str) -> str:
    return view.rpartition("/")[0] or MAIN


def kind_of(view: str) -> str:
    return view.rpartition("/")[2]


@dataclass(frozen=True)
class Basis:
    # By view. The name of another encoder's than the main one begins with that encoder's.
    projections: Mapping[str, Projection]

    @property
    def graph_views(self) -> list[str]:
        return sorted(view for view in self.projections if VIEWS[kind_of(view)].has_graph)

    @property
    def finest_view(self) -> str:
        return "texture" if "texture" in self.projections else "object"

    def project(self, embeddings: Stored, view: str, device: str = "cpu") -> Tensor:
        """[items, width] in float16."""
        return self.project_each(embeddings, [view], device)[view]

    def project_each(self, embeddings: Stored, views: Iterable[str], device: str) -> dict[str, Tensor]:
        """By view. The embeddings are read, and copied to the device, once for all."""
        parts = {view: self.projections[view].tensors(device) for view in views}
        points = {
            view: torch.empty((len(embeddings), len(own["steps"])), dtype=torch.float16, device=device)
            for view, own in parts.items()
        }
        for start in range(0, len(embeddings), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            some = by_encoder(embeddings[rows])
            moved = {name: torch.tensor(some[name], device=device) for name in set(map(encoder_of, parts))}
            for view, own in parts.items():
                points[view][rows] = projected(moved[encoder_of(view)], own)
        return points

    def offset_of(self, embeddings: Embeddings) -> float:
        """The mean cosine between two of these about the centre: near 0 for a sample of the same pool."""
        widest = self.projections[self.finest_view]
        own = torch.tensor(by_encoder(embeddings)[MAIN][:, widest.blocks]).float()
        parts = normalize(own - torch.tensor(widest.centre), dim=2).flatten(1)
        pairs = parts.sum(0).square().sum() - parts.square().sum()
        return float(pairs) / (len(widest.blocks) * len(parts) * (len(parts) - 1))

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        return {
            f"{name}.{view}": part
            for view, own in self.projections.items()
            for name, part in vars(own).items()
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> "Basis":
        views = sorted(name.removeprefix("axes.") for name in tensors if name.startswith("axes."))
        names = [field.name for field in fields(Projection)]
        return cls({view: Projection(*(tensors[f"{name}.{view}"] for name in names)) for view in views})


def views_for(encoder: str, blocks: int) -> dict[str, View]:
    """Those that its blocks allow. A trained network has what it learned in its last layer."""
    kinds = {name: view for name, view in VIEWS.items() if view.shares.keys() <= set(BLOCKS[:blocks])}
    if encoder == TRAINED:
        kinds = {"object": VIEWS["object"]._replace(whitening=0.5)}
    return {name if encoder == MAIN else f"{encoder}/{name}": view for name, view in kinds.items()}


def in_parts(embeddings: Stored) -> Iterator[Embeddings]:
    return (embeddings[start : start + ROWS_AT_ONCE] for start in range(0, len(embeddings), ROWS_AT_ONCE))


def sample_of(embeddings: Stored, most: int) -> Embeddings:
    size = len(embeddings)
    return embeddings[np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))]


def fit_basis(embeddings: Stored) -> Basis:
    return Basis(
        {
            name: fit_projection(own, view)
            for encoder, own in by_encoder(sample_of(embeddings, _SAMPLE)).items()
            for name, view in views_for(encoder, own.shape[1]).items()
        }
    )


def fit_projection(embeddings: NDArray[np.float16], view: View) -> Projection:
    blocks = np.array([BLOCKS.index(name) for name in view.shares])
    own = torch.from_numpy(embeddings[:, blocks]).float()
    centre = own.mean(0)
    scale = torch.ones_like(centre)
    if view.standardised:
        deviations = own.std(0, correction=0)
        # The floor keeps a channel that hardly varies, or pads a narrow layer, from becoming loud noise.
        scale = 1 / (deviations + 0.01 * deviations.mean(1, keepdim=True) + 1e-6)
    parts = normalize((own - centre) * scale, dim=2).unbind(1)
    firsts = [
        share**0.5
        * (
            _whitened(part, _AXES_PER_BLOCK, _BLOCK_WHITENING)
            if view.standardised
            else torch.eye(part.shape[1])
        )
        for part, share in zip(parts, view.shares.values(), strict=True)
    ]
    joined = torch.cat([part @ first for part, first in zip(parts, firsts, strict=True)], 1)
    second = _whitened(
        joined, min(view.width, own.shape[2] * (len(blocks) if view.standardised else 1)), view.whitening
    )
    axes = torch.block_diag(*firsts) @ second
    # A small pool spans few axes, and later points will use the others.
    reach = normalize(joined @ second).abs().amax(0).clamp(min=3 / second.shape[1] ** 0.5)
    steps = (_HEADROOM * reach).clamp(max=1) / _LEVELS
    return Projection(blocks, centre.numpy(), scale.numpy(), axes.half().numpy(), steps.numpy())


def _whitened(points: Tensor, width: int, whitening: float) -> Tensor:
    """The leading principal axes, scaled so that the points' mean squared length along them is 1."""
    variances, directions = torch.linalg.eigh((points.T @ points).double() / len(points))
    variances, directions = variances[-width:].clamp(min=1e-12), directions[:, -width:]
    factors = (1 + variances / variances.mean()) ** (-whitening / 2)
    axes: Tensor = directions * factors / (variances * factors**2).sum().clamp(min=1e-4).sqrt()
    return axes.float()
