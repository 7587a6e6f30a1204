from torch import nn

from fewlabels_ml.networks import Network
from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.method import Supervised
from fewlabels_ml.training.recipe import Recipe


class Lora(Supervised):
    """The backbone is frozen, and a low-rank update to each of its layers is learned (Hu et al., 2022)."""

    def __init__(self, network: Network, examples: Examples, recipe: Recipe) -> None:
        from peft import LoraConfig, LoraModel  # takes seconds

        layers = [
            name
            for name, layer in network.body.named_modules()
            if type(layer) is nn.Linear or (type(layer) is nn.Conv2d and layer.groups == 1)
        ]
        # A small scale, because adapters learn at the rate of new layers.
        config = LoraConfig(
            r=recipe.lora_rank, lora_alpha=max(1, recipe.lora_rank // 4), target_modules=layers
        )
        adapted = LoraModel(network.body, config, "default")
        super().__init__(network, examples, recipe)
        self._merge = adapted.merge_and_unload

    def trained_network(self) -> Network:
        self._merge()
        return self.network.requires_grad_(True)
