"""A batch of pictures on a device, which enlarges the small ones itself."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Pictures:
    # Bytes, [pictures, height, width, 3]. Each lies in the top left corner of its place.
    pixels: Tensor
    # [pictures, 2]: height and width.
    sizes: Tensor

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, rows: slice) -> "Pictures":
        return Pictures(self.pixels[rows], self.sizes[rows])

    @classmethod
    def packed(cls, pictures: Sequence[NDArray[np.uint8]], device: torch.device) -> "Pictures":
        """A GPU gets them from pinned memory, on a stream of their own, while it works on the last batch."""
        sizes = np.array([picture.shape[:2] for picture in pictures])
        stream = _copying_stream(device) if device.type == "cuda" else None
        with torch.cuda.stream(stream) if stream else nullcontext():
            pixels = torch.empty((len(sizes), *sizes.max(0), 3), dtype=torch.uint8, pin_memory=bool(stream))
            for place, picture in zip(pixels.numpy(), pictures, strict=True):
                place[: picture.shape[0], : picture.shape[1]] = picture
            # Without room they stay here, and `stretched` takes a few at a time.
            with suppress(torch.OutOfMemoryError):
                pixels = pixels.to(device, non_blocking=True)
            if stream:
                stream.synchronize()
        return cls(pixels, torch.from_numpy(sizes))

    def stretched(self, side: int, device: torch.device) -> Tensor:
        """[pictures, side, side, 3], as Pillow's bicubic filter gives them. None may be larger than that."""
        pixels = self.pixels.to(device)
        if bool((self.sizes == side).all()):
            return pixels
        (count, height, width, _), sizes = pixels.shape, self.sizes.to(device)
        # Like Pillow: along the rows first, and back to bytes after each pass.
        columns = pixels.transpose(1, 2).reshape(count, width, -1)
        wide = _bytes(_bicubic(sizes[:, 1], width, side) @ columns.float())
        rows = wide.view(count, side, height, 3).transpose(1, 2).reshape(count, height, -1)
        return _bytes(_bicubic(sizes[:, 0], height, side) @ rows.float()).view(count, side, side, 3)


def _bicubic(lengths: Tensor, longest: int, side: int) -> Tensor:
    """[pictures, side, longest]: each source pixel's weight in each pixel of the result (Keys, 1981)."""
    sources = torch.arange(longest, device=lengths.device)
    every_length = sources[:, None, None] + 1
    centres = (torch.arange(side, device=lengths.device)[:, None] + 0.5) * every_length / side
    x = (sources + 0.5 - centres).abs()
    weights = torch.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights *= (x < 2) & (sources < every_length)
    return (weights / weights.sum(2, keepdim=True))[lengths - 1]


def _bytes(values: Tensor) -> Tensor:
    return values.add_(0.5).clamp_(0, 255).byte()


@cache
def _copying_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
