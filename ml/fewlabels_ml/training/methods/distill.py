from torch import Tensor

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
        own_nqo, teacher_nqo = (
            self.task.question_logits(own),
            self.task.outputs.questions(self.examples.guesses[rows]),
        )
        taught = own_nqo.shape[1] * distillation_loss(
            own_nqo.flatten(0, 1), teacher_nqo.flatten(0, 1).to(own)
        )
        return self.task.loss(logits, targets[:count]) / _LABELED_PART, taught


def distillation_loss(logits_nc: Tensor, teacher_nc: Tensor) -> Tensor:
    return TEMPERATURE**2 * divergences(logits_nc / TEMPERATURE, sharpened(teacher_nc, TEMPERATURE)).mean()
