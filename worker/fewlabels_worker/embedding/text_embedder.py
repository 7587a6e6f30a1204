"""Texts behind the interface that pictures have. A text's reader gives it in UTF-8."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewlabels_ml.text.encoder import TextEncoder
from fewlabels_ml.text.network import TextNetwork
from fewlabels_worker.embedding import Embedder
from fewlabels_worker.runtime.decoders import Decoders, Reader


@dataclass(frozen=True)
class TextEmbedder(Embedder):
    # It has all of a picture encoder's facts but the input size.
    encoder: TextEncoder  # type: ignore[assignment]
    # Loads the encoder's network anew, for training or export.
    network: Callable[[], TextNetwork] = field(kw_only=True)

    @property
    def source_side(self) -> int:
        return 0

    def _own_part(self, readers: Sequence[Reader], decoders: Decoders) -> NDArray[np.float16]:
        return self.encoder.embed([read().decode() for read in readers])


def readers_for(texts: Sequence[str]) -> list[Reader]:
    return [text.encode for text in texts]
