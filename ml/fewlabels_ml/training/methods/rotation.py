from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fewlabels_ml.networks import Network
from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.method import Losses, Method
from fewlabels_ml.training.recipe import Recipe

TURNS = 4


class Rotation(Method):
    """Tells how many quarter turns an image was given (Gidaris et al., 2018)."""

    rate_scale = 0.3

    def __init__(self, network: Network, examples: Examples, recipe: Recipe) -> None:
        upright = replace(recipe, invariances=replace(recipe.invariances, rotation="none"))
        super().__init__(network, examples, upright)
        self.head = nn.Linear(network.width, TURNS)

    def losses(self) -> Losses:
        images = self.augment.weak(self.images(self.pool_rows()))
        return {"rotation": rotation_loss(self.network, self.head, images)}


def rotation_loss(network: Network, head: nn.Module, images: Tensor) -> Tensor:
    turned = torch.cat([images[turns::TURNS].rot90(turns, (2, 3)) for turns in range(TURNS)])
    turns = (torch.arange(len(images), device=images.device) % TURNS).sort().values
    return cross_entropy(head(network(turned).summary).float(), turns)
