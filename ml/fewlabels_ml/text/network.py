"""What training, embedding and export need of a text model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewlabels_ml.blocks import BLOCKS
from fewlabels_ml.networks.network import Blueprint, Network
from fewlabels_ml.text.windows import Window, by_length, cut_windows, padded

LIBRARY = "text"
# The key of the tokenizer's JSON in a state dict.
TOKENIZER_KEY = "tokenizer_json"
_TOKENS_AT_ONCE = 4096


def text_blueprint(kind: str, side: int, **config: Any) -> Blueprint:
    return Blueprint(LIBRARY, {"kind": kind, **config}, side, [], [])


class TextNetwork(nn.Module):
    def __init__(self, blueprint: Blueprint, tokenizer: Tokenizer, width: int, blocks: int = 1) -> None:
        super().__init__()
        self.blueprint, self.tokenizer = blueprint, tokenizer
        self.width, self.blocks = width, BLOCKS[:blocks]
        as_bytes = np.frombuffer(tokenizer.to_str().encode(), np.uint8)
        self.register_buffer(TOKENIZER_KEY, torch.tensor(as_bytes))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """From int64 [windows, tokens], padded at the end, to unit vectors [windows, blocks, width]."""
        return normalize(self.features(ids, mask).float(), dim=2)

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors [texts, blocks, width]."""
        windows, owners = cut_windows(self.tokenizer, texts, self.blueprint.side)
        sums = torch.zeros(len(texts), len(self.blocks), self.width, device=self.device)
        if windows:
            sums = sums.index_add(0, torch.from_numpy(owners).to(self.device), self.embed_windows(windows))
        return normalize(sums, dim=2)

    def embed_windows(self, windows: Sequence[Window], tokens_at_once: int = _TOKENS_AT_ONCE) -> Tensor:
        batches, vectors = list(by_length(windows, tokens_at_once)), []
        for batch in batches:
            ids, mask = padded([windows[place] for place in batch])
            vectors.append(
                self(torch.from_numpy(ids).to(self.device), torch.from_numpy(mask).to(self.device))
            )
        return torch.cat(vectors)[torch.from_numpy(np.concatenate(batches).argsort()).to(self.device)]

    @property
    def device(self) -> torch.device:
        return self.get_buffer(TOKENIZER_KEY).device


AnyNetwork = Network | TextNetwork


def masked_mean(states: Tensor, weights: Tensor) -> Tensor:
    """Of [windows, tokens, width], over the tokens."""
    shares = weights.float() / weights.float().sum(1, keepdim=True).clamp(min=1e-9)
    return (states.float() * shares[:, :, None]).sum(1)
