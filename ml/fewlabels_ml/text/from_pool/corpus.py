"""A sample of the pool as tokens, and what can be counted in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from fewlabels_ml.text.windows import Window, cut_windows

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[START]", "[END]"]
WINDOW = 256
# Tokens to either side that count as a word's context.
CONTEXT = 5
_MOST_CHARACTERS, _MOST_TEXTS, _CHARACTERS_OF_A_TEXT = 6_000_000, 100_000, 20_000
# A run of letters, or one other sign. In a script without spaces, the merges find the words.
_PIECE = r"[\p{L}\p{M}\p{N}]{1,32}|\S"


@dataclass(frozen=True)
class Corpus:
    tokenizer: Tokenizer
    # Each begins and ends with a special token.
    windows: list[Window]
    seed: int
    device: str

    @property
    def vocabulary(self) -> int:
        return int(self.tokenizer.get_vocab_size())

    @cached_property
    def tokens(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each one's window and its id, without the special ones."""
        ids = np.concatenate(self.windows).astype(np.int32)
        owners = np.arange(len(self.windows), dtype=np.int32).repeat([len(each) for each in self.windows])
        is_word = ids >= len(SPECIAL_TOKENS)
        return owners[is_word], ids[is_word]

    @cached_property
    def counts(self) -> Any:
        """Sparse, [windows, vocabulary]."""
        ones = np.ones(len(self.tokens[0]), np.float32)
        return sparse.csr_array((ones, self.tokens), shape=(len(self.windows), self.vocabulary))

    def cooccurrences(self) -> Any:
        """Sparse and symmetric, [vocabulary, vocabulary]. Two tokens at a distance of d count 1/d."""
        (owners, ids), shape = self.tokens, (self.vocabulary, self.vocabulary)
        total = sparse.csr_array(shape, dtype=np.float32)
        for distance in range(1, CONTEXT + 1):
            first = np.flatnonzero(owners[:-distance] == owners[distance:])
            weights = np.full(len(first), 1 / distance, np.float32)
            total += sparse.csr_array((weights, (ids[first], ids[first + distance])), shape=shape)
        return total + total.T


def read_corpus(texts: Sequence[str], vocabulary: int, seed: int, device: str) -> Corpus:
    sample = _sample(texts, np.random.default_rng(seed)) or [""]
    tokenizer = _learn_tokenizer(sample, vocabulary)
    parts = (sample[start : start + 1000] for start in range(0, len(sample), 1000))
    windows = [window for part in parts for window in cut_windows(tokenizer, part, WINDOW).ids]
    return Corpus(tokenizer, windows, seed, device)


def _sample(texts: Sequence[str], random: np.random.Generator) -> list[str]:
    """A long text gives a passage, or a few of them would be the whole sample."""
    sample, room = list[str](), _MOST_CHARACTERS
    longest = max(_CHARACTERS_OF_A_TEXT, _MOST_CHARACTERS // max(1, len(texts)))
    for place in random.permutation(len(texts))[:_MOST_TEXTS].tolist():
        start = random.integers(max(0, len(texts[place]) - longest) + 1)
        sample.append(texts[place][start : start + longest])
        if (room := room - len(sample[-1])) <= 0:
            break
    return sample


def _learn_tokenizer(texts: list[str], vocabulary: int) -> Tokenizer:
    """Byte-pair encoding: a word that occurs twice is one token while there is room, and others are parts."""
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECE), "removed", invert=True)
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary, min_frequency=2, special_tokens=SPECIAL_TOKENS, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    ends = [(token, SPECIAL_TOKENS.index(token)) for token in ("[START]", "[END]")]
    tokenizer.post_processor = processors.TemplateProcessing(single="[START] $A [END]", special_tokens=ends)
    return tokenizer
