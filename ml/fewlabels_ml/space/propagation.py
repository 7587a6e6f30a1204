"""Spreading labels over a weighted graph. `weights` is sparse, symmetric and [images, images]."""

import torch
from torch import Tensor

_MAX_STEPS = 1000


def clamped_propagation(
    weights: Tensor, rows: Tensor, targets: Tensor, tolerance: float = 1e-4, known: Tensor | None = None
) -> Tensor:
    """Zhu and Ghahramani, 2002: each image takes its neighbours' mean, and labeled ones keep their label.

    `targets` is [labels, classes], one-hot. The answer is [images, classes], with zeros where no label can
    reach. It stops when no score moves by more than `tolerance`, or after 1,000 steps. Only the `known`
    targets are kept, if those are marked.
    """
    degrees = _degrees(weights)
    scores = targets.new_zeros(len(degrees), targets.shape[1])
    scores[rows] = targets
    for _ in range(_MAX_STEPS):
        before, scores = scores, (weights @ scores).div_(degrees)
        scores[rows] = targets if known is None else torch.where(known, targets, scores[rows])
        if float(before.sub_(scores).abs_().max()) <= tolerance:
            break
    return scores


def poisson_learning(
    weights: Tensor, rows: Tensor, targets: Tensor, leak: float = 1e-2, tolerance: float = 1e-3
) -> Tensor:
    """Calder et al., 2020: labels are sources and sinks, which works with as little as one label a class.

    Solves (L + leak D) U = targets less their mean, with L the graph's Laplacian and D its degrees. Without
    the leak there is no solution when the graph falls apart. The answer is U, [images, classes].
    """
    diagonal = (1 + leak) * _degrees(weights)
    scores = targets.new_zeros(len(diagonal), targets.shape[1])
    residual = scores.index_add(0, rows, targets - targets.mean(0))
    # Conjugate gradients, for all classes at once, preconditioned by the diagonal.
    direction = residual / diagonal
    size = (residual * direction).sum(0)
    goal = tolerance**2 * size
    tiny = torch.finfo(size.dtype).tiny
    for _ in range(_MAX_STEPS):
        if bool((size <= goal).all()):
            break
        pushed = (diagonal * direction).sub_(weights @ direction)
        step = size / (direction * pushed).sum(0).clamp(min=tiny)
        scores.addcmul_(direction, step)
        residual.addcmul_(pushed, -step)
        scaled = residual / diagonal
        before, size = size, (residual * scaled).sum(0)
        direction = scaled.addcmul_(direction, size / before.clamp(min=tiny))
    return scores


def _degrees(weights: Tensor) -> Tensor:
    ones = torch.ones(weights.shape[0], 1, dtype=weights.dtype, device=weights.device)
    return (weights @ ones).clamp_(min=1e-12)
