"""The part of a text that a run keeps, and the part that a step reads. Both bound what a long text costs."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

# In characters.
PASSAGE = 600
_KEPT_PASSAGES, _LONGEST_WORD = 8, 30
# No UTF-8 has this byte.
_BETWEEN = b"\xff"


def excerpts(text: str) -> str:
    """All of it, or passages from its beginning to its end."""
    if len(text) <= _KEPT_PASSAGES * PASSAGE:
        return text
    starts = np.linspace(0, len(text) - PASSAGE, _KEPT_PASSAGES)
    return "\n".join(passage(text, round(start)) for start in starts)


def passage(text: str, start: int = 0) -> str:
    """Of whole words, in a script that has spaces."""
    part = text[start : start + PASSAGE]
    first = part.find(" ", 0, _LONGEST_WORD) + 1 if start else 0
    last = part.rfind(" ", -_LONGEST_WORD) if start + PASSAGE < len(text) else -1
    return part[first:] if last < 0 else part[first:last]


def random_passage(text: str) -> str:
    if len(text) <= PASSAGE:
        return text
    # Drawn past both ends, or the first and last words would hardly ever be read.
    start = int(torch.randint(-PASSAGE // 2, len(text) - PASSAGE // 2, ()))
    return passage(text, min(max(start, 0), len(text) - PASSAGE))


def packed(texts: Iterable[str]) -> Tensor:
    """As bytes, so that they are stored with a run's other tensors."""
    return torch.tensor(np.frombuffer(b"".join(text.encode() + _BETWEEN for text in texts), np.uint8))


def unpacked(texts: Tensor) -> list[str]:
    return [text.decode() for text in texts.numpy().tobytes().split(_BETWEEN)[:-1]]
