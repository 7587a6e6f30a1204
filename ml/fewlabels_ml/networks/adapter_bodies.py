"""The layers that an adapter can have. Each takes points, [images, width], of unit variance."""

import torch
from torch import Tensor, nn

HIDDEN, LATENT = 256, 48
_COUPLINGS = 4


def perceptron(inputs: int, outputs: int, silent: bool = False) -> nn.Sequential:
    """A `silent` one puts out zeros until it has learned."""
    last = nn.Linear(HIDDEN, outputs)
    if silent:
        nn.init.zeros_(last.weight), nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.GELU(), last)


class Residual(nn.Module):
    """Starts as the identity, so that a short run cannot lose what the encoder knows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = perceptron(width, width, silent=True)

    def forward(self, points: Tensor) -> Tensor:
        changed: Tensor = points + self.change(points)
        return changed


class Trio(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(Residual(width) for _ in range(3))

    def forward(self, points: Tensor) -> Tensor:
        return torch.stack([member(points) for member in self.members]).mean(0)


class Bottleneck(nn.Module):
    """A variational encoder. Its features are the posterior's mean."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = perceptron(width, 2 * min(LATENT, width))

    def forward(self, points: Tensor) -> Tensor:
        return self.posterior(points)[0]

    def posterior(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The mean, and the logarithm of the variance."""
        mean, log_variance = self.layers(points).chunk(2, -1)
        return mean, log_variance


class Couplings(nn.Module):
    """An invertible map (RealNVP; Dinh et al., 2017) that starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.steps = nn.ModuleList(perceptron(width, 2 * width, silent=True) for _ in range(_COUPLINGS))

    def forward(self, points: Tensor) -> Tensor:
        return self.with_log_determinant(points)[0]

    def with_log_determinant(self, points: Tensor) -> tuple[Tensor, Tensor]:
        total, places = points.new_zeros(len(points)), torch.arange(points.shape[1], device=points.device)
        for number, step in enumerate(self.steps):
            moves = (places + number) % 2
            shift, raw_scale = step(points * (1 - moves)).chunk(2, 1)
            log_scale = raw_scale.tanh() * moves
            points, total = points * log_scale.exp() + shift * moves, total + log_scale.sum(1)
        return points, total


BODIES = {body.__name__: body for body in (Residual, Trio, Bottleneck, Couplings)}
