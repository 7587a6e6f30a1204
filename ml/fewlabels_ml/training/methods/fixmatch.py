from torch import Tensor
from torch.nn.functional import cross_entropy

from fewlabels_ml.training.losses import confident_cross_entropy
from fewlabels_ml.training.method import SemiSupervised


class FixMatch(SemiSupervised):
    """A sure guess about a weak view is the label of a strong view (Sohn et al., 2020)."""

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        unlabeled = self.images(rows)
        guesses = self.classifier.guess(self.augment.weak(unlabeled))
        logits, strong_logits = self.classifier(images, self.augment.strong(unlabeled))
        return cross_entropy(logits, targets), self.consistency(strong_logits, guesses)

    def consistency(self, logits_nc: Tensor, guesses_nc: Tensor) -> Tensor:
        return confident_cross_entropy(logits_nc, guesses_nc, self.recipe.threshold or 0.95)
