"""From image files to vectors, decoding ahead of the model."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_core.decoding import decode_image
from fewlabels_core.errors import Unavailable
from fewlabels_core.framing import WHOLE, Framing
from fewlabels_ml.encoders import Encoder
from fewlabels_ml.networks import Adapter
from fewlabels_ml.tiles import Backdrop, cut_tiles, fit_backdrop, pool_tiles

Reader = Callable[[], bytes]
_MAX_DECODERS = 8
# A pool is embedded and stored in chunks, so that little is lost when a job stops.
CHUNK_SECONDS = 5
SMALLEST_CHUNK, LARGEST_CHUNK = 64, 4096
_BACKDROP_TILES, _BACKDROP_IMAGES = 2048, 64


@dataclass(frozen=True)
class Embedder:
    """An encoder, and what it is shown of each picture."""

    encoder: Encoder
    framing: Framing
    # Names its embeddings.
    version: str
    backdrop: Backdrop | None = None
    # Turns the encoder's embeddings, whose version is `base_version`, into its own.
    adapter: Adapter | None = None
    base_version: str | None = None

    @property
    def source_side(self) -> int:
        return self.framing.source_side(self.encoder.input_size)

    @property
    def smallest_chunk(self) -> int:
        return max(1, SMALLEST_CHUNK // self.framing.tiles**2)

    def embed(self, readers: Sequence[Reader]) -> NDArray[np.float16]:
        embeddings = embed_files(self.encoder, readers, self.framing, self.backdrop)
        return self.adapter.adapt(embeddings) if self.adapter else embeddings


def embed_files(
    encoder: Encoder, readers: Sequence[Reader], framing: Framing = WHOLE, backdrop: Backdrop | None = None
) -> NDArray[np.float16]:
    """[N, 2, width], in the readers' order. A reader's OSError and the decoder's BadImage propagate.

    Tiles need a `backdrop`, which `backdrop_of` makes.
    """
    if framing.tiles > 1 and backdrop is None:
        raise Unavailable("The pool is being embedded again, in tiles. Try again shortly.")
    vectors, done = np.empty((len(readers), 2, encoder.width), np.float16), 0
    for tiles in _embedded_tiles(encoder, readers, framing):
        pooled = pool_tiles(tiles, framing.tiles, backdrop or {}).numpy()
        vectors[done : done + len(pooled)], done = pooled, done + len(pooled)
    return vectors


def backdrop_size(framing: Framing) -> int:
    """How many images a backdrop is made from."""
    return max(_BACKDROP_IMAGES, _BACKDROP_TILES // framing.tiles**2)


def backdrop_of(encoder: Encoder, readers: Sequence[Reader], framing: Framing) -> Backdrop:
    return fit_backdrop(torch.cat(list(_embedded_tiles(encoder, readers, framing))), framing.tiles)


def _embedded_tiles(encoder: Encoder, readers: Sequence[Reader], framing: Framing) -> Iterator[Tensor]:
    """At most two batches of pixels are held: the one in the model and the one being decoded."""
    side, tiles = encoder.input_size, framing.tiles
    step, canvas = max(1, encoder.batch_size // tiles**2), framing.canvas_side(side)
    decoders = ThreadPoolExecutor(min(torch.get_num_threads(), _MAX_DECODERS), "decode")

    def decode_into(place: NDArray[np.uint8], read: Reader) -> None:
        place[...] = model_input(read, side, framing)

    def start_decoding(start: int) -> tuple[NDArray[np.uint8], list[Future[None]]]:
        batch = readers[start : start + step]
        pixels = np.empty((len(batch), canvas, canvas, 3), np.uint8)
        return pixels, [decoders.submit(decode_into, *pair) for pair in zip(pixels, batch, strict=True)]

    try:
        ahead = start_decoding(0)
        for start in range(0, len(readers), step):
            pixels, decodings = ahead
            for decoding in decodings:
                decoding.result()
            ahead = start_decoding(start + step)
            yield torch.from_numpy(encoder.embed(cut_tiles(torch.from_numpy(pixels), side, tiles).numpy()))
    finally:
        decoders.shutdown(cancel_futures=True)


def model_input(read: Reader, side: int, framing: Framing = WHOLE) -> NDArray[np.uint8]:
    """The framing's region, stretched to a square."""
    return np.asarray(framing.canvas(decode_image(read(), at_least=framing.source_side(side)), side))
