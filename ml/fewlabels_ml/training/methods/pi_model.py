from torch import Tensor
from torch.nn.functional import cross_entropy

from fewlabels_ml.training.losses import squared_distance
from fewlabels_ml.training.method import SemiSupervised
from fewlabels_ml.training.schedules import ramp

WEIGHT = 3.0


class PiModel(SemiSupervised):
    """Two views of an image should get the same prediction (Laine and Aila, 2017)."""

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        logits, own = self.classifier(images, self.augment.weak(self.images(rows)))
        return cross_entropy(logits, targets), WEIGHT * ramp(self.progress) * self.consistency(own, rows)

    def consistency(self, logits_nc: Tensor, rows: Tensor) -> Tensor:
        return squared_distance(logits_nc, self.classifier.guess(self.augment.weak(self.images(rows))))
