"""Encoders and head as one module."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Generic, NamedTuple, TypeVar

from torch import Tensor, nn
from torch.nn.functional import interpolate

from fewlabels_ml.blocks import MAIN
from fewlabels_ml.encoders.tiles import TileBackground, cut_tiles, pool_tiles
from fewlabels_ml.export.head import PortableHead
from fewlabels_ml.networks import Network
from fewlabels_ml.text.network import TextNetwork

Encoder = TypeVar("Encoder", bound=nn.Module)


class Frame(NamedTuple):
    """A region of the picture is stretched to a square of `side`, which `tiles` by `tiles` inputs cover."""

    side: int
    # Left, top, right and bottom, as parts of the picture's sides.
    region: Sequence[float] = (0, 0, 1, 1)
    tiles: int = 1


class FramedNetwork(nn.Module):
    """From its frame's square, [images, side, side, 3], to its first `blocks` blocks."""

    def __init__(
        self,
        network: Network,
        blocks: int,
        frame: Frame | None = None,
        background: TileBackground | None = None,
    ) -> None:
        super().__init__()
        self.network, self.blocks, self.frame = network, blocks, frame or Frame(network.blueprint.side)
        for name in ("tile_centre", "usual_tiles") if self.frame.tiles > 1 and background else ():
            self.register_buffer(name, (background or {})[name])

    def forward(self, square: Tensor) -> Tensor:
        tiles = cut_tiles(square, self.network.blueprint.side, self.frame.tiles).permute(0, 3, 1, 2)
        background = dict(self.named_buffers(recurse=False))
        return pool_tiles(self.network.embed(tiles, self.blocks), self.frame.tiles, background)


class _Parts(nn.Module, Generic[Encoder]):
    def __init__(
        self, encoders: Mapping[str, Encoder], adapters: Mapping[str, Network], head: PortableHead
    ) -> None:
        """An adapter takes the main encoder's embeddings. What the head does not read is left out."""
        super().__init__()
        self.encoders = {name: encoders[name] for name in sorted(head.encoders & encoders.keys())}
        self.adapters = {name: adapters[name] for name in sorted(head.encoders & adapters.keys())}
        self.encoder, self.adapter = nn.ModuleDict(self.encoders), nn.ModuleDict(self.adapters)
        self.head = head
        self.eval().requires_grad_(False)

    def judge_embedded(self, embedded: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """From each encoder's embeddings."""
        embeddings = dict(zip(self.encoders, embedded, strict=True))
        embeddings |= {name: adapter.embed(embeddings[MAIN]) for name, adapter in self.adapters.items()}
        judged: tuple[Tensor, Tensor] = self.head(embeddings)
        return judged


class TextStandalone(_Parts[TextNetwork]):
    """Takes a list of texts. Gives [texts, classes]."""

    def forward(self, texts: Sequence[str]) -> Tensor:
        return self.judge(texts)[0]

    def judge(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The probabilities, and each text's outcome: 0 for a class, 1 for none of them, 2 for unsure."""
        if isinstance(texts, str):
            raise ValueError("expected a list of texts, got one text")
        return self.judge_embedded([each.embed(texts) for each in self.encoders.values()])

    def described(self) -> dict[str, Any]:
        return {name: {"blueprint": asdict(each.blueprint)} for name, each in self.encoders.items()}


class Standalone(_Parts[FramedNetwork]):
    """Takes RGB bytes of the frame's region, [images, height, width, 3]. Gives [images, classes]."""

    def __init__(
        self, encoders: Mapping[str, FramedNetwork], adapters: Mapping[str, Network], head: PortableHead
    ) -> None:
        super().__init__(encoders, adapters, head)
        # A trained network keeps the region that it learned on, which the project may have left since.
        lefts, tops, rights, bottoms = zip(
            *(each.frame.region for each in self.encoders.values()), strict=True
        )
        region = min(lefts), min(tops), max(rights), max(bottoms)
        self.frame = encoders[MAIN].frame._replace(region=region)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.judge(pixels)[0]

    def judge(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The probabilities, and each image's outcome: 0 for a class, 1 for none of them, 2 for unsure."""
        frames = [each.frame for each in self.encoders.values()]
        return self.judge_squares(
            [_stretched(_cropped(pixels, self.frame.region, frame.region), frame.side) for frame in frames]
        )

    def judge_squares(self, squares: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """One for each encoder."""
        pairs = zip(self.encoders.values(), squares, strict=True)
        return self.judge_embedded([each(square) for each, square in pairs])

    def described(self) -> dict[str, Any]:
        return {
            name: {
                "blueprint": asdict(each.network.blueprint),
                "blocks": each.blocks,
                "frame": each.frame._asdict(),
            }
            for name, each in self.encoders.items()
        }


def _cropped(pixels: Tensor, shown: Sequence[float], wanted: Sequence[float]) -> Tensor:
    """From one region of the picture to another within it."""

    def span(axis: int, size: int) -> slice:
        low, high = ((edge - shown[axis]) / (shown[axis + 2] - shown[axis]) for edge in wanted[axis::2])
        return slice(math.floor(size * low), math.ceil(size * high))

    return pixels[:, span(1, pixels.shape[1]), span(0, pixels.shape[2])]


def _stretched(pixels: Tensor, side: int) -> Tensor:
    if pixels.shape[1:3] == (side, side):
        return pixels
    planes = interpolate(pixels.permute(0, 3, 1, 2).float(), (side, side), mode="bicubic", antialias=True)
    return planes.round().clamp(0, 255).permute(0, 2, 3, 1)
