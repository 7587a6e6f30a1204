"""Which words of a text move a score: each is left out in turn."""

from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

Scorer = Callable[[Sequence[str]], NDArray[np.floating]]
Span = tuple[int, int]

# In scripts without spaces, a letter with its marks stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"(?V1)(?={_UNSPACED}|\p{{So}})\X|[\w--{_UNSPACED}]+(?:['\u2019][\w--{_UNSPACED}]+)*")
# How many characters may be read for one text, since someone is waiting.
_BUDGET = 24_000
_FEWEST_GAPS, _PASSAGES = 12, 40


def weighed_pieces(text: str, score: Scorer) -> list[tuple[str, float]]:
    """The whole text in pieces, each with a weight from -1 to 1 that is positive where it raises the score.

    A longer text is weighed in runs of words. A very long one is weighed in passages, each read alone, as far
    as the budget reaches.
    """
    words = [found.span() for found in _WORD.finditer(text, 0, _BUDGET)]
    if not words:
        return [(text, 0.0)]
    if (gaps := _BUDGET // len(text)) >= _FEWEST_GAPS:
        spans = _joined(words, gaps)
        scores = score([text, *(text[:start] + text[end:] for start, end in spans)])
        weights = scores[0] - scores[1:]
    else:
        spans = _joined(words, _PASSAGES)
        scores = score([text[start:end] for start, end in spans])
        weights = scores - scores.mean()
    weights = weights / max(1e-6, float(abs(weights).max()))
    pieces, done = list[tuple[str, float]](), 0
    for (start, end), weight in zip(spans, weights.tolist(), strict=True):
        pieces += [(text[done:start], 0.0), (text[start:end], round(weight, 2))]
        done = end
    return [piece for piece in [*pieces, (text[done:], 0.0)] if piece[0]]


def _joined(words: list[Span], most: int) -> list[Span]:
    runs = np.array_split(np.arange(len(words)), min(most, len(words)))
    return [(words[run[0]][0], words[run[-1]][1]) for run in runs]
