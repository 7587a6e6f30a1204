"""What a classifier learns: one class an image, or a yes or no for each class.

Names carry the axis order: n images, c classes, q questions about an image, o answers to a question.
"""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid, normalize, one_hot

from fewlabels_ml.heads.labels import NO, YES
from fewlabels_ml.heads.outputs import Outputs, Sigmoids, Softmax
from fewlabels_ml.training.examples import Examples, Targets, labeled_targets, yes_no_targets


class Task(Protocol):
    @property
    def outputs(self) -> Outputs: ...

    def drawn_from(self, examples: Examples) -> Targets: ...

    def encoded(self, classes: Tensor, class_count: int) -> Tensor:
        """Targets, which may be blended."""

    def loss(self, logits_nc: Tensor, targets: Tensor) -> Tensor: ...

    def question_logits(self, logits_nc: Tensor) -> Tensor:
        """[n, q, o], for a softmax over each question's answers."""

    def right_chance(self, probabilities_nc: Tensor, classes: Tensor) -> Tensor: ...


class SingleLabel:
    outputs = Softmax()

    def drawn_from(self, examples: Examples) -> Targets:
        return labeled_targets(examples.classes, examples.guesses)

    def encoded(self, classes: Tensor, class_count: int) -> Tensor:
        return one_hot(classes, class_count).float()

    def loss(self, logits_nc: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(logits_nc, targets)

    def question_logits(self, logits_nc: Tensor) -> Tensor:
        return logits_nc[:, None]

    def right_chance(self, probabilities_nc: Tensor, classes: Tensor) -> Tensor:
        return probabilities_nc.gather(1, classes[:, None])[:, 0]


class MultiLabel:
    """A target has a column for each class's no, then one for each class's yes. An unknown has neither."""

    outputs = Sigmoids()

    def drawn_from(self, examples: Examples) -> Targets:
        return yes_no_targets(examples.classes, examples.guesses)

    def encoded(self, classes: Tensor, class_count: int) -> Tensor:
        return torch.cat([classes == NO, classes == YES], 1).float()

    def loss(self, logits_nc: Tensor, targets: Tensor) -> Tensor:
        return -(targets * logsigmoid(torch.cat([-logits_nc, logits_nc], 1))).sum(1).mean()

    def question_logits(self, logits_nc: Tensor) -> Tensor:
        return torch.stack([torch.zeros_like(logits_nc), logits_nc], 2)

    def right_chance(self, probabilities_nc: Tensor, classes: Tensor) -> Tensor:
        targets = normalize(self.encoded(classes, classes.shape[1]), p=1)
        return (targets * torch.cat([1 - probabilities_nc, probabilities_nc], 1)).sum(1)


def task_of(examples: Examples) -> Task:
    return MultiLabel() if examples.is_multi_label else SingleLabel()
