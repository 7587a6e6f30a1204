"""Suggestions before any label, from the class names."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from fewlabels_ml.text.encoder import TextEncoder, unit

_INVERSE_TEMPERATURE = 20.0


def zero_shot(
    encoder: TextEncoder, class_names: Sequence[str], embeddings: NDArray[np.float16]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each text's class and its probability. `embeddings` are the encoder's, [texts, blocks, width]."""
    names = unit(encoder.embed([as_words(name) for name in class_names])[:, 0].astype(np.float32))
    probabilities = softmax(_INVERSE_TEMPERATURE * embeddings[:, 0].astype(np.float32) @ names.T, 1)
    return probabilities.argmax(1), probabilities.max(1)


def as_words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).split())
