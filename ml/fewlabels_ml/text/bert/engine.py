"""Around a forward pass: the tokens' first vectors, a batch on each core, and the pooling."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_ml.blocks import BLOCKS
from fewlabels_ml.encoders.encoder import Vectors
from fewlabels_ml.text.bert.weights import BertWeights
from fewlabels_ml.text.encoder import unit
from fewlabels_ml.text.windows import Ids, Window, by_length

# A batch of this many tokens stays in a core's cache.
BATCH_TOKENS = 256
# From the windows' tokens end to end, [tokens, width], and their lengths: the last layer and the inner one.
Forward = Callable[[Vectors, Ids], tuple[Vectors, Vectors]]


class BertEngine:
    def __init__(self, name: str, weights: BertWeights, forward: Forward, per_core: bool = True) -> None:
        """A forward pass that runs `per_core` keeps to one thread, and releases the GIL meanwhile."""
        self.name, self._forward, self._per_core = name, forward, per_core
        self.blocks, self.width = BLOCKS[:2], weights.width
        self._words, self._positions = weights.words.numpy(), weights.positions.numpy()
        self._takes_first = weights.pooling == "cls"

    def run(self, windows: Sequence[Window]) -> Vectors:
        vectors = np.empty((len(windows), 2, self.width), np.float32)

        def embed(batch: list[int]) -> None:
            vectors[batch] = self._embed([windows[place] for place in batch])

        with ThreadPoolExecutor(torch.get_num_threads() if self._per_core else 1, "encode") as threads:
            list(threads.map(embed, by_length(windows, BATCH_TOKENS)))
        return unit(vectors)

    def _embed(self, windows: list[Window]) -> Vectors:
        lengths = np.array([len(window) for window in windows])
        starts = lengths.cumsum() - lengths
        tokens = self._words[[token for window in windows for token in window]]
        tokens += self._positions[np.arange(len(tokens)) - starts.repeat(lengths)]
        last, inner = self._forward(tokens, lengths)
        inner, sums = unit(inner), np.empty((len(windows), 2, tokens.shape[1]), np.float32)
        for own, start, length in zip(sums, starts.tolist(), lengths.tolist(), strict=True):
            last[start : start + (1 if self._takes_first else length)].sum(0, out=own[0])
            inner[start : start + length].sum(0, out=own[1])
        return sums


def in_rectangle(tokens: Vectors, lengths: Ids) -> tuple[Vectors, NDArray[np.bool_]]:
    """[windows, longest, width], and which of those are tokens."""
    is_token = np.arange(lengths.max()) < lengths[:, None]
    rectangle = np.zeros((*is_token.shape, tokens.shape[1]), np.float32)
    rectangle[is_token] = tokens
    return rectangle, is_token
