"""From image files to vectors, decoding ahead of the model."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_core.decoding import decode_image
from fewlabels_core.framing import WHOLE, Framing
from fewlabels_ml.encoders import Encoder
from fewlabels_ml.tiles import cut_tiles, pool_tiles

Reader = Callable[[], bytes]
_MAX_DECODERS = 8
# A pool is embedded and stored in chunks, so that little is lost when a job stops.
CHUNK_SECONDS = 5
SMALLEST_CHUNK, LARGEST_CHUNK = 64, 4096


@dataclass(frozen=True)
class Embedder:
    """An encoder, and what it is shown of each picture."""

    encoder: Encoder
    framing: Framing
    # Names its embeddings.
    version: str

    @property
    def source_side(self) -> int:
        return self.framing.source_side(self.encoder.input_size)

    @property
    def smallest_chunk(self) -> int:
        return max(1, SMALLEST_CHUNK // self.framing.tiles**2)

    def embed(self, readers: Sequence[Reader]) -> NDArray[np.float16]:
        return embed_files(self.encoder, readers, self.framing)


def embed_files(encoder: Encoder, readers: Sequence[Reader], framing: Framing = WHOLE) -> NDArray[np.float16]:
    """[N, 2, width], in the readers' order. A reader's OSError and the decoder's BadImage propagate.

    At most two batches of pixels are held: the one in the model and the one being decoded.
    """
    side, tiles = encoder.input_size, framing.tiles
    step, canvas = max(1, encoder.batch_size // tiles**2), framing.canvas_side(side)
    vectors = np.empty((len(readers), 2, encoder.width), np.float16)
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
            vectors[start : start + step] = _embed_tiles(encoder, pixels, tiles)
    finally:
        decoders.shutdown(cancel_futures=True)
    return vectors


def _embed_tiles(encoder: Encoder, canvases: NDArray[np.uint8], count: int) -> NDArray[np.float16]:
    if count == 1:
        return encoder.embed(canvases)
    tiles = cut_tiles(torch.from_numpy(canvases), encoder.input_size, count).numpy()
    return pool_tiles(torch.from_numpy(encoder.embed(tiles)), count).half().numpy()


def model_input(read: Reader, side: int, framing: Framing = WHOLE) -> NDArray[np.uint8]:
    """The framing's region, stretched to a square."""
    return np.asarray(framing.canvas(decode_image(read(), at_least=framing.source_side(side)), side))
