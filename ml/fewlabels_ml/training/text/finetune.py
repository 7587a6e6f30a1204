from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewlabels_ml.heads.attention import FOCUS, class_votes
from fewlabels_ml.training.method import Losses
from fewlabels_ml.training.text.on_texts import LabeledTexts

_FEWEST_PROBES, _PROBES_PER_CLASS, _MOST_PROBES = 128, 8, 2048


class CosineHead(nn.Linear):
    """Starts as the nearest class mean. Random weights would pull the network away from what it knows
    (Kumar et al., 2022)."""

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__(width, class_count)
        self.centre = nn.Buffer(torch.zeros(width))

    @torch.no_grad()
    def start_from(self, summaries_nd: Tensor, is_yes_nc: Tensor) -> None:
        self.centre.copy_(summaries_nd.mean(0))
        means_cd = class_votes(is_yes_nc).T @ normalize(summaries_nd - self.centre)
        self.weight.copy_(normalize(means_cd) * self.in_features**0.5)
        self.bias.zero_()

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(normalize(input - self.centre) * (FOCUS / self.in_features**0.5)).float()


class Finetune(LabeledTexts):
    """Cross-entropy on the labels."""

    rate_scale = 2.0

    def setup(self) -> None:
        super().setup()
        self.head = self.classifier.head = CosineHead(self.network.width, self.examples.class_count)

    def prepare(self) -> None:
        count = self.examples.class_count
        wanted = min(max(_FEWEST_PROBES, _PROBES_PER_CLASS * count), _MOST_PROBES)
        rows = self.drawn(wanted).unique()
        is_yes_nc = self.task.encoded(self.classes_of(rows), count)[:, -count:]
        with torch.no_grad(), self.classifier.judging():
            self.head.start_from(self.summaries(self.passages(rows)), is_yes_nc)
        if self.examples.is_multi_label:
            # A yes is rare, and begins halfway between the centre and the class's mean.
            self.head.bias.data.fill_(-FOCUS / 4)

    def losses(self) -> Losses:
        passages, targets = self.labeled_passages()
        return {"labeled": self.task.loss(self.logits(passages), targets)}

    def labeled_passages(self) -> tuple[list[str], Tensor]:
        rows = self.drawn(self.batch_size)
        return self.passages(rows), self.task.encoded(self.classes_of(rows), self.examples.class_count)

    def logits(self, passages: Sequence[str]) -> Tensor:
        logits: Tensor = self.head(self.summaries(passages))
        return logits

    def guess(self, passages: Sequence[str]) -> Tensor:
        with torch.no_grad(), self.classifier.judging():
            return self.task.outputs.probabilities(self.logits(passages))
