"""An engine behind the interface that the rest of the project uses."""

from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.blocks import BLOCKS
from fewlabels_ml.encoders.pictures import Pictures

Pixels = NDArray[np.uint8]  # [images, side, side, 3]
Vectors = NDArray[np.float32]  # [images, blocks, width]


class Engine(Protocol):
    name: str

    @property
    def batch_size(self) -> int: ...

    def run(self, pixels: Pixels | Tensor) -> Vectors: ...


class Encoder:
    def __init__(
        self,
        engine: Engine,
        *,
        version: str,
        input_size: int,
        width: int,
        device: str,
        blocks: tuple[str, ...] = BLOCKS,
        resizes_on: torch.device | None = None,
    ) -> None:
        self.version = version
        self.input_size = input_size
        self.blocks, self.width = blocks, width
        self.device = device
        # Where it takes `Pictures`, if that is quicker than enlarging them with Pillow.
        self.resizes_on = resizes_on
        self.engine = engine.name
        self.batch_size = engine.batch_size
        self._run = engine.run

    def embed(self, pixels: Pixels | Pictures) -> NDArray[np.float16]:
        """[N, input_size, input_size, 3] bytes to [N, blocks, width]."""
        side = self.input_size
        if not isinstance(pixels, Pictures) and (
            pixels.dtype != np.uint8 or pixels.shape[1:] != (side, side, 3)
        ):
            raise ValueError(
                f"expected uint8 pixels [N, {side}, {side}, 3], got {pixels.dtype} {list(pixels.shape)}"
            )
        vectors = np.empty((len(pixels), len(self.blocks), self.width), np.float16)
        done = 0
        while done < len(pixels):
            batch = pixels[done : done + self.batch_size]
            try:
                # NumPy takes ten times as long to round them, and a GPU would wait for that.
                found = torch.from_numpy(self._run(self._whole(batch)))
                torch.from_numpy(vectors[done : done + len(batch)]).copy_(found)
                done += len(batch)
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self.batch_size = len(batch) // 2
        return vectors

    def _whole(self, batch: Pixels | Pictures) -> Pixels | Tensor:
        if isinstance(batch, Pictures):
            return batch.stretched(self.input_size, self.resizes_on or batch.pixels.device)
        return batch


def resizing_device(device: torch.device) -> torch.device | None:
    return device if device.type == "cuda" else None


def on_device(pixels: Pixels | Tensor, device: torch.device) -> Tensor:
    return pixels.to(device) if isinstance(pixels, Tensor) else torch.tensor(pixels, device=device)


def is_out_of_memory(error: Exception) -> bool:
    # PyTorch's CPU and MPS allocators raise a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
