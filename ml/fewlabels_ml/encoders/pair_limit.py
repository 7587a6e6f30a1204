"""How finely 8-bit weights may be rounded without saturating on x86 processors that lack VNNI."""

import torch
from torch import Tensor


def pair_limited_step(weight: Tensor) -> Tensor:
    """The value of one level, for each row of `weight` [outputs, inputs].

    Such processors add each two neighbouring byte products in 16 bits, which saturates unless the two
    weights sum to at most 128 in size. Bounding that sum keeps almost a bit more than 7-bit weights do.
    """
    pair_sums = weight[:, :-1:2] + weight[:, 1::2]
    return torch.cat([weight, pair_sums], 1).abs().amax(1).clamp(min=1e-20) / 127
