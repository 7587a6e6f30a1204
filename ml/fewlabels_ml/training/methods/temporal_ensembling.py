import torch
from torch import Tensor, nn

from fewlabels_ml.networks import Network
from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.losses import squared_distance
from fewlabels_ml.training.methods.pi_model import PiModel
from fewlabels_ml.training.recipe import Recipe

DECAY = 0.6


class TemporalEnsembling(PiModel):
    """The target is a moving average of the image's earlier predictions (Laine and Aila, 2017)."""

    def __init__(self, network: Network, examples: Examples, recipe: Recipe) -> None:
        super().__init__(network, examples, recipe)
        self.history = nn.Buffer(torch.zeros(len(examples), examples.class_count))

    def consistency(self, logits_nc: Tensor, rows: Tensor) -> Tensor:
        earlier_nc, now_nc = self.history[rows], logits_nc.detach().softmax(1)
        self.history[rows] = now_nc.lerp(earlier_nc, DECAY)
        # A row sums to 1 - DECAY ** visits, which is the bias correction. A first visit has no target.
        mass_n1 = earlier_nc.sum(1, keepdim=True)
        return squared_distance(logits_nc, torch.where(mass_n1 > 0, earlier_nc / mass_n1, now_nc))
