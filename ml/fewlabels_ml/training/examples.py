"""The images or texts of one run, and how batches are drawn from them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.heads.labels import NO, UNKNOWN, YES

# An image without a label has it for its class, or for every class.
NO_CLASS = UNKNOWN
# A teacher's guesses are taken for this part of each class, the surest first.
TRUSTED_SHARE = 0.6
# The part of a labeled batch that comes from people's labels, if every class has some beside its guesses.
_PEOPLE_SHARE = 0.15


@dataclass(frozen=True)
class Examples:
    # Bytes, [images, 3, side, side]. For an adapter, embeddings. For texts, their places in `texts`.
    pixels: Tensor
    # A person's label, or NO_CLASS. Without guesses, every class has at least one label.
    # With several labels an image, [images, classes] of YES, NO and UNKNOWN.
    classes: Tensor
    # A teacher's probabilities, [images, classes].
    guesses: Tensor | None = None
    # The rest is there only for the methods that need it.
    groups: Tensor | None = None
    # Both are packed. A text without a paraphrase has an empty one.
    texts: Tensor | None = None
    paraphrases: Tensor | None = None
    # Whether each image is of the domain to adapt to.
    is_target: Tensor | None = None
    # The images as points of another encoder.
    second_view: Tensor | None = None
    # Labeled embeddings from other projects, with classes that are numbered through, and each one's project.
    earlier: Tensor | None = None
    earlier_classes: Tensor | None = None
    earlier_projects: Tensor | None = None

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def is_multi_label(self) -> bool:
        return self.classes.ndim == 2

    @property
    def class_count(self) -> int:
        if self.is_multi_label:
            return self.classes.shape[1]
        return int(self.classes.max()) + 1 if self.guesses is None else self.guesses.shape[1]


class Targets(NamedTuple):
    """What labeled batches are drawn from: each image's class, and its chance of being drawn."""

    classes: Tensor
    chances: Tensor


def labeled_targets(labels: Tensor, guesses_nc: Tensor | None, share: float = TRUSTED_SHARE) -> Targets:
    """People's labels are drawn equally often for each class, so that a rare one is in every few batches.

    Guesses are drawn by the root of their class's size: a rare class's are too often wrong to repeat more.
    """
    if guesses_nc is None:
        return Targets(labels, _by_class_size(labels, -1))
    return with_guessed(labels, surest_of_each_class(guesses_nc, labels == NO_CLASS, share))


def with_guessed(labels: Tensor, guessed: Tensor) -> Targets:
    """No image has both a label and a guess."""
    classes, chances = labels.maximum(guessed), _by_class_size(labels, -1)
    labeled, known = labels[labels >= 0], classes[classes >= 0]
    people = max(_PEOPLE_SHARE * len(labeled.unique()) / len(known.unique()), len(labeled) / len(known))
    return Targets(classes, people * chances + (1 - people) * _by_class_size(guessed, -0.5))


def surest_of_each_class(guesses_nc: Tensor, eligible: Tensor, share: float) -> Tensor:
    """Each image's guessed class, or NO_CLASS. One threshold for all would leave out a class that is hard."""
    confidence, likeliest = guesses_nc.max(1)
    classes = torch.full_like(likeliest, NO_CLASS)
    for named in likeliest[eligible].unique():
        rows = (eligible & (likeliest == named)).nonzero()[:, 0]
        classes[rows[confidence[rows].topk(round(share * len(rows))).indices]] = named
    return classes


def _by_class_size(classes: Tensor, power: float) -> Tensor:
    sizes = torch.bincount(classes - NO_CLASS)[classes - NO_CLASS].double()
    weights = torch.where(classes == NO_CLASS, 0, sizes**power)
    return (weights / weights.sum().clamp(min=1e-12)).float()


def yes_no_targets(labels_nc: Tensor, guesses_nc: Tensor | None, share: float = TRUSTED_SHARE) -> Targets:
    """A teacher fills in only what is unknown, with its surest yeses and noes of each class."""
    if guesses_nc is None:
        return Targets(labels_nc, _by_yeses(labels_nc, -1))
    guessed_nc = torch.full_like(labels_nc, UNKNOWN)
    for named, chances_n in enumerate(guesses_nc.T):
        is_open = labels_nc[:, named] == UNKNOWN
        guessed_nc[:, named] = surest_of_each_class(
            torch.stack([1 - chances_n, chances_n], 1), is_open, share
        )
    classes_nc = labels_nc.maximum(guessed_nc)
    labeled, known = (int((each != UNKNOWN).any(1).sum()) for each in (labels_nc, classes_nc))
    people = max(_PEOPLE_SHARE, labeled / max(known, 1))
    return Targets(classes_nc, people * _by_yeses(labels_nc, -1) + (1 - people) * _by_yeses(guessed_nc, -0.5))


def _by_yeses(classes_nc: Tensor, power: float) -> Tensor:
    """Half by the yeses, so that a rare class is in every few batches. Half evenly, for the noes."""
    is_yes_nc = (classes_nc == YES).float()
    by_yeses_n = is_yes_nc @ is_yes_nc.sum(0).clamp(min=1) ** power
    has_answer_n = (classes_nc >= NO).any(1).float()
    return normalize(normalize(by_yeses_n, p=1, dim=0) + normalize(has_answer_n, p=1, dim=0), p=1, dim=0)
