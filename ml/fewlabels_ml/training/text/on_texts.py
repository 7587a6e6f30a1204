"""What the methods that train a text network have in common."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewlabels_ml.text.network import TextNetwork
from fewlabels_ml.text.windows import Window, cut_windows
from fewlabels_ml.training.method import Method, Supervised
from fewlabels_ml.training.text.passages import random_passage, unpacked


class OnTexts(Method):
    network: TextNetwork  # type: ignore[assignment]
    smaller = "backbone"

    def setup(self) -> None:
        super().setup()
        assert self.examples.texts is not None
        self.texts = unpacked(self.examples.texts)
        body: Any = self.network.body
        self.transformer = body
        _freeze_first_layers(body, self.recipe.frozen_share)

    @property
    def tokens_at_once(self) -> int:
        """A processor pays for every token of padding, so it reads windows of like length together."""
        return 256 if self.network.device.type == "cpu" else 32_768

    def passages(self, rows: Tensor) -> list[str]:
        return [random_passage(self.texts[row]) for row in rows.tolist()]

    def windows(self, passages: Sequence[str]) -> list[Window]:
        """One of each, at random."""
        windows, owners = cut_windows(self.network.tokenizer, passages, self.network.blueprint.side)
        counts = np.bincount(owners)
        chosen = counts.cumsum() - counts + (torch.rand(len(counts)).numpy() * counts).astype(np.int64)
        return [windows[place] for place in chosen]

    def summaries(self, passages: Sequence[str]) -> Tensor:
        """Unit vectors."""
        return self.network.embed_windows(self.windows(passages), self.tokens_at_once)[:, 0]


class LabeledTexts(OnTexts, Supervised):
    def setup(self) -> None:
        super().setup()
        # They are most of a small model's weights, and the words that no label has would be left behind.
        self.transformer.get_input_embeddings().requires_grad_(False)

    def drawn(self, count: int) -> Tensor:
        """The rows of a labeled batch."""
        return self.target_chances.cpu().multinomial(count, replacement=True)

    def classes_of(self, rows: Tensor) -> Tensor:
        return self.target_classes[rows.to(self.target_classes.device)]


def _freeze_first_layers(transformer: nn.Module, share: float) -> None:
    """With all that comes before them. One that shares a single layer, as ALBERT does, stays as it is."""
    stacks = [each for each in transformer.modules() if isinstance(each, nn.ModuleList)]
    layers = max(stacks, key=len, default=nn.ModuleList())
    if frozen := int(share * len(layers)):
        first_learning = next(layers[frozen].parameters())
        for weights in takewhile(lambda each: each is not first_learning, transformer.parameters()):
            weights.requires_grad_(False)
