from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fewlabels_ml.training.losses import divergences
from fewlabels_ml.training.method import SemiSupervised
from fewlabels_ml.training.schedules import ramp

# Root mean squares, in grey levels, so that they mean the same at any image size.
PROBE, RADIUS = 0.05, 2.0


class Vat(SemiSupervised):
    """A prediction should withstand the small change that harms it most (Miyato et al., 2018)."""

    def both_losses(self, images: Tensor, targets: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        labeled = cross_entropy(self.classifier(images)[0], targets)
        unlabeled = self.augment.weak(self.images(rows)).float()
        # The probe would vanish in 16 bits.
        with torch.autocast(unlabeled.device.type, enabled=False), self.classifier.judging():
            loss = adversarial_loss(lambda pixels: self.classifier(pixels)[0], unlabeled)
        return labeled, ramp(self.progress) * loss


def adversarial_loss(logits_of: Callable[[Tensor], Tensor], pixels: Tensor) -> Tensor:
    """The direction comes from one step of power iteration."""
    with torch.no_grad():
        before = logits_of(pixels).softmax(1)
    probe = _scaled(torch.randn_like(pixels), PROBE).requires_grad_()
    [direction] = torch.autograd.grad(divergences(logits_of(pixels + probe), before).sum(), probe)
    return divergences(logits_of(pixels + _scaled(direction, RADIUS)), before).mean()


def _scaled(change: Tensor, size: float) -> Tensor:
    # By the largest first: a tiny gradient's square is zero in fp32.
    change = change / change.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-30)
    return size * change / change.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=1e-12)
