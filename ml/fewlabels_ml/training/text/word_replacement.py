"""TF-IDF word replacement (Xie et al., 2020): the words that say least about a text are swapped most."""

import math
from collections import Counter
from collections.abc import Iterable

import regex
import torch

# On average. The paper's 0.7 is for long texts, and leaves little of a sentence.
REPLACED_SHARE = 0.3
# In a script without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"([{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+)", regex.V1)


class WordReplacement:
    def __init__(self, pool: Iterable[str], share: float = REPLACED_SHARE) -> None:
        self._share = share
        counts, texts_with, size = Counter[str](), Counter[str](), 0
        for text in pool:
            words = _WORD.findall(text.lower())
            counts.update(words)
            texts_with.update(set(words))
            size += 1
        self._rarest = math.log(max(size, 1))
        self._idf = {word: math.log(size / texts_with[word]) for word in counts}
        self._words = list(counts)
        # A word that weighs much in the pool would bring in a topic of its own.
        weights = torch.tensor([count * self._idf[word] for word, count in counts.items()]).double()
        self._chances = weights.max() - weights + 1e-9 if counts else weights

    def __call__(self, text: str) -> str:
        pieces = _WORD.split(text)
        if len(pieces) == 1 or not self._words:
            return text
        places = (torch.rand(len(pieces) // 2) < self.chances(text)).nonzero()[:, 0].tolist()
        if places:
            swaps = self._chances.multinomial(len(places), replacement=True).tolist()
            for place, swap in zip(places, swaps, strict=True):
                pieces[2 * place + 1] = self._words[swap]
        return "".join(pieces)

    def chances(self, text: str) -> torch.Tensor:
        """That each of its words is replaced. The one with the highest TF-IDF never is."""
        words = [word.lower() for word in _WORD.findall(text)]
        counts = Counter(words)
        scores = torch.tensor([counts[word] * self._idf.get(word, self._rarest) for word in words])
        gaps = scores.max() - scores
        return (self._share * gaps / gaps.mean().clamp(min=1e-9)).clamp(max=1)
