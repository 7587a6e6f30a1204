from torch import Tensor
from torch.nn.functional import cross_entropy

from fewlabels_ml.training.method import SemiSupervised
from fewlabels_ml.training.schedules import ramp

WEIGHT = 0.3


class EntropyMin(SemiSupervised):
    """Pushes predictions toward certainty (Grandvalet and Bengio, 2004)."""

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        logits, own = self.classifier(images, self.augment.weak(self.images(rows)))
        unlabeled = entropy_loss(own, self.recipe.mutual_information)
        return cross_entropy(logits, targets), WEIGHT * ramp(self.progress) * unlabeled


def entropy_loss(logits_nc: Tensor, mutual_information: bool) -> Tensor:
    """With `mutual_information`, less the entropy of the mean: using all classes is rewarded."""
    probabilities_nc = logits_nc.softmax(1)
    loss = -(probabilities_nc * logits_nc.log_softmax(1)).sum(1).mean()
    if mutual_information:
        mean_c = probabilities_nc.mean(0)
        loss = loss + (mean_c * mean_c.clamp(min=1e-12).log()).sum()
    return loss
