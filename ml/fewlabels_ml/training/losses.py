"""Terms that several methods share. Names carry the axis order: n images, c classes."""

from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss
from torch.special import xlogy


def sharpened(probabilities_nc: Tensor, temperature: float) -> Tensor:
    return (probabilities_nc.clamp(min=1e-12).log() / temperature).softmax(1)


def confident_cross_entropy(logits_nc: Tensor, guesses_nc: Tensor, threshold: float | Tensor) -> Tensor:
    """Against the likeliest guess, where it is sure enough; averaged over all images, sure or not."""
    confidence_n, classes_n = guesses_nc.max(1)
    return (cross_entropy(logits_nc, classes_n, reduction="none") * (confidence_n >= threshold)).mean()


def divergences(logits_nc: Tensor, targets_nc: Tensor) -> Tensor:
    """KL(target || prediction) for each image."""
    own: Tensor = xlogy(targets_nc, targets_nc)
    return (own - targets_nc * logits_nc.log_softmax(1)).sum(1)


def squared_distance(logits_nc: Tensor, targets_nc: Tensor) -> Tensor:
    """Summed over classes, so that its weight need not depend on their number."""
    return mse_loss(logits_nc.softmax(1), targets_nc, reduction="sum") / len(logits_nc)
