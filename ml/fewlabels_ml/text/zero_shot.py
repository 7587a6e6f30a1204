"""Suggestions before any label: each class starts at its name, and moves toward the nearest texts."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from fewlabels_ml.encoders.encoder import Vectors
from fewlabels_ml.space.views import in_parts, sample_of
from fewlabels_ml.text.encoder import TextEncoder, unit

_PROMPTS = ("{}", "This is about {}.")
_SAMPLE, _ROUNDS, _ASSIGNING = 16_384, 3, 50.0
# The mean of a class's texts counts this many times its name, or half of that if they are so few.
_PULL, _FEW = 3.0, 30.0
_INVERSE_TEMPERATURE = 15.0


def zero_shot(
    encoder: TextEncoder, class_names: Sequence[str], embeddings: NDArray[np.float16]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each text's class and its probability. `embeddings` are the encoder's, [texts, blocks, width]."""
    if not len(embeddings):
        return np.empty(0, np.int64), np.empty(0, np.float32)
    texts = embeddings[:, 0]
    classes = _moved(name_vectors(encoder, class_names), sample_of(texts, _SAMPLE).astype(np.float32))
    chances = (softmax(_INVERSE_TEMPERATURE * (part @ classes.T), 1) for part in in_parts(texts))
    indices, confidences = zip(*((each.argmax(1), each.max(1)) for each in chances), strict=True)
    return np.concatenate(indices), np.concatenate(confidences)


def name_vectors(encoder: TextEncoder, class_names: Sequence[str]) -> Vectors:
    """Of unit length, [classes, width]."""
    prompts = [prompt.format(as_words(name)) for name in class_names for prompt in _PROMPTS]
    vectors = encoder.embed(prompts)[:, 0].astype(np.float32)
    return unit(vectors.reshape(len(class_names), len(_PROMPTS), -1).sum(1))


def as_words(name: str) -> str:
    """`CardArrival` and `card_arrival` as a model knows them."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).split())


def _moved(names: Vectors, texts: Vectors) -> Vectors:
    """Soft k-means, anchored at the names. A name is unlike any text, and its class's texts are not."""
    classes = names
    for _ in range(_ROUNDS):
        shares = softmax(_ASSIGNING * (texts @ classes.T), 1)
        classes = unit(names + _PULL * (shares.T @ texts) / (shares.sum(0)[:, None] + _FEW))
    return classes
