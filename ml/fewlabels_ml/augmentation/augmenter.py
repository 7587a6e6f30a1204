"""The views that training methods ask for."""

import torch
from torch import Tensor, nn
from torchvision.transforms.v2 import functional

from fewlabels_ml.augmentation.geometry import cropped, flipped_and_turned
from fewlabels_ml.augmentation.invariances import Invariances
from fewlabels_ml.augmentation.mixing import cutout
from fewlabels_ml.augmentation.operations import allowed_operations
from fewlabels_ml.augmentation.policies import AugMix, AutoAugment, CTAugment, Policy, RandAugment

POLICIES: dict[str, type[Policy]] = {
    "randaugment": RandAugment,
    "ctaugment": CTAugment,
    "autoaugment": AutoAugment,
    "augmix": AugMix,
    "none": Policy,
}
_WEAK_AREA, _CONTRASTIVE_AREA = 0.7, 0.25
_JITTER, _GREY_CHANCE = 0.4, 0.2


class Augmenter(nn.Module):
    def __init__(self, allowed: Invariances, policy: str = "randaugment", cutout: bool = True) -> None:
        super().__init__()
        self.allowed = allowed
        self.policy = POLICIES[policy](allowed_operations(allowed))
        self._cuts_out = cutout and allowed.crop

    def weak(self, images: Tensor, least_area: float = _WEAK_AREA) -> Tensor:
        images = flipped_and_turned(images, self.allowed)
        return cropped(images, least_area) if self.allowed.crop else images

    def strong(self, images: Tensor) -> Tensor:
        changed: Tensor = self.policy(self.weak(images))
        return cutout(changed) if self._cuts_out else changed

    def contrastive(self, images: Tensor) -> Tensor:
        """Small crops with distorted colours, so that two views share little but their subject."""
        if not self.allowed.crop:
            images = self.strong(images)
        images = self.weak(images, _CONTRASTIVE_AREA)
        return _distorted(images) if self.allowed.colour else images


def _distorted(images: Tensor) -> Tensor:
    def factors(channels: int, spread: float) -> Tensor:
        return torch.empty(len(images), channels, 1, 1).uniform_(1 - spread, 1 + spread).to(images.device)

    pixels = images * factors(1, _JITTER) * factors(3, _JITTER / 4)
    pixels = pixels.mean((1, 2, 3), keepdim=True).lerp(pixels, factors(1, _JITTER))
    keeps_colour = (torch.rand(len(images), 1, 1, 1) >= _GREY_CHANCE).to(images.device)
    grey: Tensor = functional.rgb_to_grayscale(pixels)
    return grey.lerp(pixels, factors(1, _JITTER) * keeps_colour).clamp(0, 255).round().byte()
