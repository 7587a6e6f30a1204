"""The two integer formats, whose limits rule out overflow, and weights packed in them.

Without VNNI, libraries widen every pair of byte products to 32 bits, which costs a second multiplication.
Here their sums stay in 16 bits for a whole group of inputs. A lane sums half of a group (inputs 0 and 1,
or 2 and 3, of every 4), and by Cauchy-Schwarz it cannot overflow if both factors' halves are short enough.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fewlabels_ml.encoders.checkpoint import Block, Linear, Weights
from fewlabels_ml.encoders.pair_limit import pair_limited_step
from fewlabels_ml.encoders.x86.instructions import InstructionSet

GROUP = 128
HALF_GROUP_LENGTH = 177  # rounding adds at most 4, and 181 squared is under 2^15
WIDE_LENGTH = 32_000  # of a whole row in the 16-bit format, whose sums have 32 bits


@dataclass(frozen=True)
class PackedLinear:
    levels: NDArray[Any]  # for each tile's outputs, in the order that the kernel reads them
    steps: NDArray[Any]  # [outputs]: the value of one level
    bias: NDArray[Any]


def fits_tiles(weights: Weights, isa: InstructionSet) -> bool:
    """Whether the kernels can run this model."""
    return block_fits(weights.blocks[0], weights.architecture.heads, isa) and not weights.architecture.swiglu


def block_fits(block: Block, heads: int, isa: InstructionSet) -> bool:
    hidden, width = block.mlp_in.weight.shape
    return not any((width % GROUP, hidden % GROUP, width // heads % isa.tile_columns))


def group_size(inputs: int, isa: InstructionSet) -> int:
    """Inputs that share a step. Larger groups are faster and round a little more."""
    sizes = (3 * GROUP, 2 * GROUP, GROUP) if isa.vnni else (GROUP,)
    return next(size for size in sizes if inputs % size == 0)


def pack_narrow(layer: Linear, zero_level: int, isa: InstructionSet) -> PackedLinear:
    """8-bit weights, for inputs in which `zero_level` stands for 0."""
    (outputs, inputs), columns = layer.weight.shape, isa.tile_columns
    steps = layer.weight.abs().amax(1).clamp(min=1e-20) / 127 if isa.vnni else _short_steps(layer.weight)
    levels = (layer.weight / steps[:, None]).round().to(torch.int8)
    levels = levels.reshape(outputs // columns, columns, -1, group_size(inputs, isa) // 4, 4)
    levels = levels.permute(0, 2, 3, 1, 4)
    # Each lane starts at minus what the zero level will add to it. Both may wrap around; their sum does not.
    halves = -zero_level * levels.unflatten(4, (2, 2)).sum((2, 5))
    starts = halves.sum(3, keepdim=True).to(torch.int32) if isa.vnni else halves.to(torch.int16)
    packed = torch.cat([starts.flatten().view(torch.int8).view_as(levels[:, :, :1]), levels], 2)
    return PackedLinear(aligned(packed.numpy()), aligned(steps.numpy()), aligned(layer.bias.numpy()))


def _short_steps(weight: Tensor) -> Tensor:
    lengths = weight.square().reshape(len(weight), -1, GROUP // 4, 2, 2).sum((2, 4)).amax((1, 2)).sqrt()
    return torch.maximum(lengths / HALF_GROUP_LENGTH, pair_limited_step(weight))


def pack_wide(layer: Linear, isa: InstructionSet) -> PackedLinear:
    """16-bit weights."""
    weight = functional.pad(layer.weight, (0, layer.weight.shape[1] % 2))
    steps = weight.norm(dim=1).clamp(min=1e-20) / WIDE_LENGTH
    levels = (weight / steps[:, None]).round().to(torch.int16)
    packed = levels.reshape(len(weight) // isa.tile_columns, isa.tile_columns, -1, 2).transpose(1, 2)
    return PackedLinear(aligned(packed.numpy()), aligned(steps.numpy()), aligned(layer.bias.numpy()))


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy that starts on a cache line."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy = memory[-memory.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
