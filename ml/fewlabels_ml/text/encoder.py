"""An engine that embeds windows, behind the interface that the rest of the project uses for texts."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from fewlabels_ml.devices import describe_device, is_bf16_gpu
from fewlabels_ml.encoders.encoder import Vectors, is_out_of_memory
from fewlabels_ml.encoders.torch_engine import PRECISIONS
from fewlabels_ml.text.network import TextNetwork
from fewlabels_ml.text.windows import Window, cut_windows

# With the longest text, these bound the memory of a call.
_CHARACTERS_AT_ONCE, _TEXTS_AT_ONCE = 500_000, 4096


class TextEngine(Protocol):
    name: str
    blocks: tuple[str, ...]
    width: int

    def run(self, windows: Sequence[Window]) -> Vectors:
        """Unit vectors [windows, blocks, width]."""


class TextEncoder:
    def __init__(
        self, engine: TextEngine, tokenizer: Tokenizer, side: int, version: str, device: torch.device
    ) -> None:
        self.version, self.blocks, self.width = version, engine.blocks, engine.width
        self.device, self.engine = describe_device(device), engine.name
        # A call with this many ordinary texts keeps the device busy.
        self.batch_size = 256 if device.type == "cpu" else _TEXTS_AT_ONCE
        self._run, self._tokenizer, self._side = engine.run, tokenizer, side

    def embed(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """Unit vectors [texts, blocks, width]; 0 for a text of which a pool's encoder knows no word."""
        if isinstance(texts, str):
            raise ValueError("expected a sequence of texts, got one text")
        vectors = np.empty((len(texts), len(self.blocks), self.width), np.float16)
        for part in _parts(texts):
            windows, owners = cut_windows(self._tokenizer, texts[part], self._side)
            sums = self._run(windows)
            if len(windows) > part.stop - part.start:
                sums = unit(np.add.reduceat(sums, np.flatnonzero(np.diff(owners, prepend=-1))))
            vectors[part] = sums
        return vectors


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    scaled: Vectors = vectors / np.maximum(lengths, 1e-12)
    return scaled


def _parts(texts: Sequence[str]) -> Iterator[slice]:
    start = characters = 0
    for stop, text in enumerate(texts, start=1):
        characters += len(text)
        if characters >= _CHARACTERS_AT_ONCE or stop in (start + _TEXTS_AT_ONCE, len(texts)):
            yield slice(start, stop)
            start, characters = stop, 0


class NetworkEngine:
    def __init__(self, network: TextNetwork, device: torch.device, precision: str) -> None:
        self.name, self.blocks, self.width = f"torch-{precision}", network.blocks, network.width
        self._dtype = PRECISIONS[precision]
        self._tokens = 32_768 if device.type == "cuda" else 1024
        self._network, self._device = network.to(device).eval(), device

    @torch.inference_mode()
    def run(self, windows: Sequence[Window]) -> Vectors:
        while True:
            try:
                with torch.autocast(self._device.type, self._dtype, self._dtype != torch.float32):
                    return self._network.embed_windows(windows, self._tokens).cpu().numpy()
            except (MemoryError, RuntimeError) as error:
                if self._tokens <= self._network.blueprint.side or not is_out_of_memory(error):
                    raise
                self._tokens //= 2


def text_encoder(network: TextNetwork, version: str, device: str) -> TextEncoder:
    chosen = torch.device(device)
    engine = NetworkEngine(network, chosen, "bf16" if is_bf16_gpu(chosen) else "fp32")
    return TextEncoder(engine, network.tokenizer, network.blueprint.side, version, chosen)
