import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewlabels_ml.training.losses import confident_cross_entropy
from fewlabels_ml.training.method import SemiSupervised

DECAY, LEAST_SHARE, DEBIASING = 0.95, 1e-3, 0.5
THRESHOLD, LEAST_THRESHOLD = 0.95, 0.7


class WeakToStrong(SemiSupervised):
    """A guess about a weak view is the target for a strong view."""

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        unlabeled = self.images(rows)
        guesses = self.classifier.guess(self.augment.weak(unlabeled))
        logits, strong_logits = self.classifier(images, self.augment.strong(unlabeled))
        return self.task.loss(logits, targets), self.consistency(strong_logits, guesses)

    def consistency(self, logits_nc: Tensor, guesses_nc: Tensor) -> Tensor:
        raise NotImplementedError

    def labeled_view(self, images: Tensor) -> Tensor:
        """Half are strong. Otherwise only common classes are ever seen distorted, and swallow a rare one."""
        half = len(images) // 2
        return torch.cat([self.augment.weak(images[:half]), self.augment.strong(images[half:])])


class ClassThresholds(nn.Module):
    """For each class's noes and its yeses: the mean confidence of such guesses lately, within bounds.

    Under one threshold for all, a rare or hard class would get only noes, and be unlearned.
    """

    def __init__(self, class_count: int, highest: float) -> None:
        super().__init__()
        self.highest = highest
        self.confidences, self.counts = (nn.Buffer(torch.zeros(2 * class_count)) for _ in range(2))

    def forward(self, guesses_nc: Tensor) -> Tensor:
        """The sure guesses, as a multi-label task's targets."""
        chances = torch.cat([1 - guesses_nc, guesses_nc], 1)
        self.confidences.mul_(DECAY).add_((chances * (chances > 0.5)).sum(0))
        self.counts.mul_(DECAY).add_((chances > 0.5).sum(0))
        means = self.confidences / self.counts.clamp(min=1e-6)
        return ((chances >= means.clamp(LEAST_THRESHOLD, self.highest)) & (chances > 0.5)).float()


class FixMatch(WeakToStrong):
    """Sure guesses are labels (Sohn et al., 2020).

    A class that is guessed often is guessed less readily, and pushes less on the others (Wang et al., 2022).
    With several labels an image, each class has thresholds of its own instead.
    """

    def setup(self) -> None:
        super().setup()
        count, self.threshold = self.examples.class_count, self.recipe.threshold or THRESHOLD
        self.thresholds = ClassThresholds(count, self.threshold) if self.examples.is_multi_label else None
        self.class_shares, self.updates = nn.Buffer(torch.zeros(count)), nn.Buffer(torch.zeros(()))

    def consistency(self, logits_nc: Tensor, guesses_nc: Tensor) -> Tensor:
        if self.thresholds is not None:
            return self.task.loss(logits_nc, self.thresholds(guesses_nc))
        self.updates.add_(1)
        self.class_shares.lerp_(guesses_nc.mean(0), (1 / self.updates).clamp(min=1 - DECAY))
        shares_c = self.class_shares.clamp(min=LEAST_SHARE)
        fair_nc = normalize(guesses_nc / shares_c**DEBIASING, p=1)
        return confident_cross_entropy(logits_nc + shares_c.log(), fair_nc, self.threshold)
