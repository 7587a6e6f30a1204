"""Terms of the generative methods. The last axis is summed over."""

import math

import torch
from torch import Tensor


def gaussian_surprise(values: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """The negative logarithm of the density."""
    return ((values - mean).square() / log_variance.exp() + log_variance + math.log(2 * math.pi)).sum(-1) / 2


def divergence_from_prior(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL from the standard normal distribution."""
    return (mean.square() + log_variance.exp() - log_variance - 1).sum(-1) / 2


def sampled(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + (log_variance / 2).exp() * torch.randn(mean.shape).to(mean)
