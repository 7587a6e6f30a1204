"""Networks and pools small enough to train in a moment."""

import torch
from torch import nn

from fewlabels_ml.networks import Blueprint, Network
from fewlabels_ml.networks.network import Features
from fewlabels_ml.training import NO_CLASS, Examples, Recipe, Trainer

SIDE = 16


class ToyNetwork(Network):
    def __init__(self, batch_norm=True, seed=0):
        torch.manual_seed(seed)
        norm = nn.BatchNorm2d(16) if batch_norm else nn.Identity()
        body = nn.Sequential(
            nn.Conv2d(3, 16, 3, 2, 1), norm, nn.Tanh(), nn.Conv2d(16, 16, 3, 2, 1), nn.Tanh()
        )
        super().__init__(Blueprint("toy", {}, SIDE, [0.5] * 3, [0.25] * 3), body)

    def features(self, scaled):
        last = self.body(scaled)
        return Features(last.mean((2, 3)), last, last)


def tinted(sizes, labeled=2, seed=0, tint=50, spread=12):
    """Images that are brighter toward the top, and their classes: the channel that stands out."""
    random = torch.Generator().manual_seed(seed)
    truth = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
    colours = 100 + tint * torch.eye(3)[truth] + spread * torch.randn(len(truth), 3, generator=random)
    noise = 10 * torch.randn(len(truth), 3, SIDE, SIDE, generator=random)
    pixels = (colours[:, :, None, None] + torch.linspace(30, -30, SIDE)[:, None] + noise).clamp(0, 255).byte()
    classes = torch.full_like(truth, NO_CLASS)
    for named in range(len(sizes)):
        classes[(truth == named).nonzero()[:labeled, 0]] = named
    return Examples(pixels, classes), truth


def with_teacher(examples, truth):
    guesses = (3 * torch.eye(examples.class_count)[truth] + torch.rand(len(truth), 1)).softmax(1)
    return Examples(examples.pixels, examples.classes, guesses)


def trained(method, examples, device="cpu", **options):
    recipe = Recipe(method, **{"steps": 20, "batch_size": 8} | options)
    trainer = Trainer(ToyNetwork(), examples, recipe, device)
    trainer.run()
    trainer.finish()
    return trainer


def weights_of(network):
    return torch.cat([parameter.detach().cpu().flatten() for parameter in network.parameters()])
