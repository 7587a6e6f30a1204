"""Cuts a picture into overlapping tiles, and makes one embedding of theirs."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

# How strongly the tile that is least like the others outweighs them.
FOCUS = 4.0


def cut_tiles(canvases: Tensor, side: int, count: int) -> Tensor:
    """[images, height, width, 3] to [images * count ** 2, side, side, 3]. The outer tiles touch the edges."""
    if count == 1:
        return canvases
    stride = (canvases.shape[1] - side) // (count - 1)
    starts = [stride * place for place in range(count)]
    tiles = [canvases[:, top : top + side, left : left + side] for top in starts for left in starts]
    return torch.stack(tiles, 1).flatten(0, 1)


def pool_tiles(embeddings: Tensor, count: int) -> Tensor:
    """[images * count ** 2, 2, width] to [images, 2, width].

    A mean would drown the one tile that holds a small object, so those that stand out weigh most.
    """
    if count == 1:
        return embeddings
    tiles = embeddings.float().reshape(-1, count**2, *embeddings.shape[1:])
    units = normalize(tiles[:, :, 0], dim=2)
    oddness = 1 - (units * normalize(units.mean(1, keepdim=True), dim=2)).sum(2)
    spread = (oddness - oddness.mean(1, keepdim=True)).square().mean(1, keepdim=True).sqrt()
    weights = (FOCUS * oddness / (spread + 1e-6)).softmax(1)
    return (weights[:, :, None, None] * tiles).sum(1)
