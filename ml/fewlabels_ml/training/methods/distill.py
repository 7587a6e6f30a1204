from torch import Tensor
from torch.nn.functional import cross_entropy

from fewlabels_ml.training.losses import divergences, sharpened
from fewlabels_ml.training.method import SemiSupervised

TEMPERATURE = 2.0
# The teacher has seen the labels too, so they need only a small part of each batch.
_LABELED_PART = 4


class Distill(SemiSupervised):
    """The student matches a teacher's softened probabilities over the pool (Hinton et al., 2015)."""

    unlabeled_from = 0

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        assert self.examples.guesses is not None, "distillation needs a teacher"
        count = max(1, len(images) // _LABELED_PART)
        logits, own = self.classifier(images[:count], self.augment.weak(self.images(rows)))
        taught = distillation_loss(own, self.examples.guesses[rows].to(own))
        return cross_entropy(logits, targets[:count]) / _LABELED_PART, taught


def distillation_loss(logits_nc: Tensor, teacher_nc: Tensor) -> Tensor:
    return TEMPERATURE**2 * divergences(logits_nc / TEMPERATURE, sharpened(teacher_nc, TEMPERATURE)).mean()
