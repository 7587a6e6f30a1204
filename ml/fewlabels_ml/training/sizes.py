"""How large a run is by default on each kind of device."""

from typing import NamedTuple

import torch

_SMALLEST_SIDE, _SIDE_STEP = 64, 32
_MANY_CORES = 8
_PASSES, _FEWEST_STEPS = 10, 50


class Sizes(NamedTuple):
    side: int
    batch_size: int
    unlabeled_ratio: int
    # For the decoded images.
    memory_bytes: int


def default_sizes(device: str, image_side: int, taught: bool = True) -> Sizes:
    """`image_side` is typical of the pool. A processor's time is better spent on steps than on pixels."""
    kind = torch.device(device).type
    if kind == "cuda":
        return Sizes(224, 64, 7, 4 * 2**30)
    is_fast = kind == "mps" or torch.get_num_threads() >= _MANY_CORES
    side = min(max(_SIDE_STEP * round(image_side / _SIDE_STEP), _SMALLEST_SIDE), 128 if is_fast else 96)
    if not taught:
        # A few labels are soon learned by heart, so the time goes to the unlabeled images.
        return Sizes(side, 16, 5 if is_fast else 3, 2**29)
    return Sizes(side, 32, 2 if is_fast else 1, 2**29)


class TextSizes(NamedTuple):
    batch_size: int
    unlabeled_ratio: int
    # The most that a run holds.
    texts: int
    frozen_share: float


def default_text_sizes(device: str) -> TextSizes:
    on_cuda = torch.device(device).type == "cuda"
    return TextSizes(64, 3, 100_000, 0.0) if on_cuda else TextSizes(16, 1, 20_000, 0.5)


def enough_steps(texts: int, batch_size: int) -> int:
    """A pretrained text network soon knows its examples by heart, and then only forgets the rest."""
    return max(_FEWEST_STEPS, _PASSES * texts // batch_size)
