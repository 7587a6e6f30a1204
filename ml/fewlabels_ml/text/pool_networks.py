"""The networks that a fit on the pool fills. Loading one needs none of the libraries that fit it."""

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from fewlabels_ml.networks.network import Blueprint
from fewlabels_ml.text.network import TextNetwork, masked_mean

HASHED_BAG, WORD_BAG, ELMO = "hashed-bag", "word-bag", "elmo"


def term_weights(ids: Tensor, mask: Tensor) -> Tensor:
    """For each token. The n occurrences of a word in a window weigh 1 + ln(n) together."""
    counts = ((ids[:, :, None] == ids[:, None, :]).float() * mask[:, None, :]).sum(2).clamp(min=1)
    return mask * (1 + counts.log()) / counts


class HashedBag(TextNetwork):
    """Feature hashing: each word adds its signed weight to one channel."""

    def __init__(self, blueprint: Blueprint, tokenizer: Tokenizer) -> None:
        super().__init__(blueprint, tokenizer, blueprint.config["width"])
        self.channels = nn.Buffer(torch.zeros(tokenizer.get_vocab_size(), dtype=torch.int64))
        self.weights = nn.Parameter(torch.zeros(tokenizer.get_vocab_size()))

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        terms = self.weights[ids] * term_weights(ids, mask)
        return terms.new_zeros(ids.shape[0], self.width).scatter_add(1, self.channels[ids], terms)[:, None]


class WordBag(TextNetwork):
    """The sum of the words' vectors."""

    def __init__(self, blueprint: Blueprint, tokenizer: Tokenizer) -> None:
        super().__init__(blueprint, tokenizer, blueprint.config["width"])
        self.words = nn.Embedding.from_pretrained(torch.zeros(tokenizer.get_vocab_size(), self.width), False)

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        return masked_mean(self.words(ids), term_weights(ids, mask))[:, None]


class Elmo(TextNetwork):
    """Two LSTM language models that read in opposite directions. A token is the mean of their layers."""

    def __init__(self, blueprint: Blueprint, tokenizer: Tokenizer) -> None:
        super().__init__(blueprint, tokenizer, blueprint.config["width"])
        size, layers = self.width // 2, blueprint.config["layers"]
        self.words = nn.Embedding(tokenizer.get_vocab_size(), size)
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, size, batch_first=True) for _ in range(layers)) for _ in range(2)
        )
        # How much each word counts in a text's mean.
        self.weights = nn.Buffer(torch.ones(tokenizer.get_vocab_size()))

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        halves = []
        for own, layers in self.directions(ids, mask):
            states = torch.stack([layer_norm(each, each.shape[2:]) for each in self.read(own, layers)])
            halves.append(masked_mean(states.mean(0), self.weights[own] * mask))
        return torch.cat(halves, 1)[:, None]

    def directions(self, ids: Tensor, mask: Tensor) -> list[tuple[Tensor, nn.ModuleList]]:
        """The ids in the order that each one reads them. The padding stays at the end."""
        mirrored = ids.gather(1, mask.sum(1, keepdim=True) - mask.cumsum(1))
        return [(ids, self.forwards), (mirrored, self.backwards)]

    def read(self, ids: Tensor, layers: nn.ModuleList) -> list[Tensor]:
        """The words' vectors, then each layer's states, all [windows, tokens, width / 2]."""
        states = [self.words(ids)]
        for layer in layers:
            skipped = states[-1] if len(states) > 1 else 0
            states.append(layer(layer_norm(states[-1], states[-1].shape[2:]))[0] + skipped)
        return states


POOL_NETWORKS = {HASHED_BAG: HashedBag, WORD_BAG: WordBag, ELMO: Elmo}
