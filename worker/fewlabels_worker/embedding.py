"""From image files to vectors, decoding ahead of the model."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from fewlabels_core.decoding import decode_image
from fewlabels_ml.encoders import Encoder

Reader = Callable[[], bytes]
_MAX_DECODERS = 8
# A pool is embedded and stored in chunks, so that little is lost when a job stops.
CHUNK_SECONDS = 5
SMALLEST_CHUNK, LARGEST_CHUNK = 64, 4096


def embed_files(encoder: Encoder, readers: Sequence[Reader]) -> NDArray[np.float16]:
    """[N, 2, width], in the readers' order. A reader's OSError and the decoder's BadImage propagate.

    At most two batches of pixels are held: the one in the model and the one being decoded.
    """
    side, step = encoder.input_size, encoder.batch_size
    vectors = np.empty((len(readers), 2, encoder.width), np.float16)
    decoders = ThreadPoolExecutor(min(torch.get_num_threads(), _MAX_DECODERS), "decode")

    def decode_into(place: NDArray[np.uint8], read: Reader) -> None:
        place[...] = model_input(read, side)

    def start_decoding(start: int) -> tuple[NDArray[np.uint8], list[Future[None]]]:
        batch = readers[start : start + step]
        pixels = np.empty((len(batch), side, side, 3), np.uint8)
        return pixels, [decoders.submit(decode_into, *pair) for pair in zip(pixels, batch, strict=True)]

    try:
        ahead = start_decoding(0)
        for start in range(0, len(readers), step):
            pixels, decodings = ahead
            for decoding in decodings:
                decoding.result()
            ahead = start_decoding(start + step)
            vectors[start : start + step] = encoder.embed(pixels)
    finally:
        decoders.shutdown(cancel_futures=True)
    return vectors


def model_input(read: Reader, side: int) -> NDArray[np.uint8]:
    """The whole picture, stretched to a square."""
    image = decode_image(read(), at_least=side)
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3.0))
