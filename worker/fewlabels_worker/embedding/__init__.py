"""From image files to vectors, decoding ahead of the model."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_core.errors import Unavailable
from fewlabels_core.projects.framing import WHOLE, Framing
from fewlabels_ml.blocks import MAIN, Embeddings, side_by_side
from fewlabels_ml.encoders import Encoder
from fewlabels_ml.encoders.encoder import Pixels
from fewlabels_ml.encoders.pictures import Pictures
from fewlabels_ml.encoders.tiles import TileBackground, cut_tiles, fit_background, pool_tiles
from fewlabels_ml.networks import Adapter
from fewlabels_worker.embedding.own_vectors import OwnVectors
from fewlabels_worker.runtime.decoders import Decoders, Reader, decode_on_threads, model_input

# A pool is embedded and stored in chunks, so that little is lost when a job stops.
CHUNK_SECONDS = 5
SMALLEST_CHUNK, LARGEST_CHUNK = 64, 4096
# Of the embeddings of a project's encoders, in their order.
PART_NAMES = MAIN, "second", "third", "fourth"
_BACKGROUND_TILES, _BACKGROUND_IMAGES = 2048, 64


class NoEncoder(Unavailable):
    code = "no-encoder"


@dataclass(frozen=True)
class Embedder:
    """An encoder and what it is shown of each picture, with any that add their views to its own."""

    encoder: Encoder
    framing: Framing
    # Names its embeddings.
    version: str
    background: TileBackground | None = None
    # How many of the encoder's blocks are kept; by default all.
    blocks: int | None = None
    # Both by the name of their embeddings. An adapter takes the main encoder's.
    beside: Mapping[str, "Embedder"] = field(default_factory=dict)
    adapters: Mapping[str, Adapter] = field(default_factory=dict)
    # The name or folder of a pretrained encoder.
    source: str | None = None
    vectors: OwnVectors | None = None

    @property
    def parts(self) -> dict[str, "Embedder"]:
        return {MAIN: self, **self.beside}

    def can_embed(self, number: int) -> bool:
        return all(number < len(part.vectors) for part in self.parts.values() if part.vectors)

    def looked_up(self, numbers: Sequence[int]) -> dict[str, NDArray[np.float16]]:
        return {name: part.vectors.of(numbers) for name, part in self.parts.items() if part.vectors}

    @property
    def source_side(self) -> int:
        own = self.framing.source_side(self.encoder.input_size)
        return max([own, *(other.source_side for other in self.beside.values())])

    @property
    def smallest_chunk(self) -> int:
        return max(1, SMALLEST_CHUNK // self.framing.tiles**2)

    def embed(
        self,
        readers: Sequence[Reader],
        decoders: Decoders = decode_on_threads,
        known: Mapping[str, NDArray[np.float16]] | None = None,
    ) -> Embeddings:
        """`known` are parts of these images' embeddings, which need not be made."""
        parts = dict(known or {})
        if MAIN not in parts:
            parts[MAIN] = self._own_part(readers, decoders)
        parts |= {
            name: other.embed(readers, decoders) for name, other in self.beside.items() if name not in parts
        }
        return side_by_side(parts | {name: each.adapt(parts[MAIN]) for name, each in self.adapters.items()})

    def _own_part(self, readers: Sequence[Reader], decoders: Decoders) -> NDArray[np.float16]:
        return embed_files(self.encoder, readers, self.framing, self.background, decoders, self.blocks)


def embed_files(
    encoder: Encoder,
    readers: Sequence[Reader],
    framing: Framing = WHOLE,
    background: TileBackground | None = None,
    decoders: Decoders = decode_on_threads,
    blocks: int | None = 2,
) -> NDArray[np.float16]:
    """[N, blocks, width], in the readers' order. A reader's OSError and the decoder's BadImage propagate.

    `blocks` counts the encoder's first blocks, or is None for all.
    Tiles need a `background`, which `background_of` makes.
    """
    if framing.tiles > 1 and background is None:
        raise Unavailable("The pool is being embedded again, in tiles. Try again shortly.")
    vectors, done = np.empty((len(readers), len(encoder.blocks[:blocks]), encoder.width), np.float16), 0
    for tiles in _embedded_tiles(encoder, readers, framing, decoders):
        pooled = pool_tiles(tiles[:, :blocks], framing.tiles, background or {}).numpy()
        vectors[done : done + len(pooled)], done = pooled, done + len(pooled)
    return vectors


def background_size(framing: Framing) -> int:
    """How many images a tile background is made from."""
    return max(_BACKGROUND_IMAGES, _BACKGROUND_TILES // framing.tiles**2)


def background_of(encoder: Encoder, readers: Sequence[Reader], framing: Framing) -> TileBackground:
    return fit_background(torch.cat(list(_embedded_tiles(encoder, readers, framing))), framing.tiles)


def _embedded_tiles(
    encoder: Encoder, readers: Sequence[Reader], framing: Framing, decoders: Decoders = decode_on_threads
) -> Iterator[Tensor]:
    """At most two batches of pixels are held: the one in the model and the one being decoded."""
    side, tiles, device = encoder.input_size, framing.tiles, encoder.resizes_on
    step = max(1, encoder.batch_size // tiles**2)
    decode = partial(model_input, side=side, framing=framing, keep_small=device is not None and tiles == 1)

    def batch_at(start: int) -> Pixels | Pictures:
        pictures: Any = decoders(decode, readers[start : start + step])
        if tiles > 1:
            pictures = cut_tiles(torch.from_numpy(np.stack(pictures)), side, tiles).numpy()
        return np.asarray(pictures) if device is None else Pictures.packed(pictures, device)

    with ThreadPoolExecutor(1, "decode-ahead") as feeder:
        batches = (feeder.submit(batch_at, start) for start in range(0, len(readers), step))
        ahead = next(batches, None)
        while ahead:
            batch, ahead = ahead.result(), next(batches, None)
            yield torch.from_numpy(encoder.embed(batch))
