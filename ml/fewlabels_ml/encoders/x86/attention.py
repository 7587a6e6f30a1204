"""Attention in 16-bit integers, one head and one tile of queries at a time."""

import math
from dataclasses import dataclass
from operator import add

import torch
from torch import Tensor

from fewlabels_ml.encoders.checkpoint import Block, Linear
from fewlabels_ml.encoders.x86.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.x86.formats import WIDE_LENGTH
from fewlabels_ml.encoders.x86.instructions import InstructionSet
from fewlabels_ml.encoders.x86.matmul import wide_tile
from fewlabels_ml.encoders.x86.vectors import INT16, INT32, Count, Pointer, Vector, exp2, to_int16

_TOTAL_WEIGHT = 32_000.0
_MASKED = -1e30


@dataclass(frozen=True)
class IntegerAttention:
    qkv: Linear  # puts out levels that fit 16 bits
    score_steps: Tensor  # [heads]: from a product of levels to a base-2 logit
    value_steps: Tensor  # [width]


def to_integers(block: Block, heads: int) -> IntegerAttention:
    """LayerNorm bounds the length of its result, so steps that suit every image follow from the weights."""
    qkv, norm = block.qkv, block.attention_norm
    width = len(norm.scale)
    bounds = (qkv.weight * norm.scale).norm(dim=1) * math.sqrt(width) + qkv(norm.shift).abs()
    steps = bounds.clamp(min=1e-12).view(3, heads, -1) / WIDE_LENGTH
    steps[:2] = steps[:2].norm(dim=2, keepdim=True)
    score_steps = steps[0, :, 0] * steps[1, :, 0] * math.log2(math.e) / math.sqrt(width // heads)
    flat = steps.flatten()
    return IntegerAttention(
        Linear(qkv.weight / flat[:, None], qkv.bias / flat), score_steps, steps[2].flatten() / _TOTAL_WEIGHT
    )


def key_mask(tokens: int, keys: int) -> Tensor:
    """Added to the scores, it hides the keys that only fill the last tile."""
    return torch.where(torch.arange(keys) < tokens, 0.0, _MASKED)


def scratch_bytes(keys: int, head_width: int, isa: InstructionSet) -> int:
    return keys * (4 * head_width + 6 * isa.tile_rows)


@kernel
def attention(
    code: Code,
    qkv: Pointer,
    score_steps: Pointer,
    value_steps: Pointer,
    mask: Pointer,
    scratch: Pointer,
    result: Pointer,
    *,
    queries: Count,
    tokens: Count,
    most_keys: int,
    width: int,
    heads: int,
) -> None:
    """From `qkv` int16 [tokens padded to whole tiles, 3 * width] to `result` float [queries, width]."""
    height, columns = code.isa.tile_rows, code.isa.tile_columns
    keys, size, row_bytes = (tokens + (columns - 1)) // columns * columns, width // heads, 6 * width
    packed_keys, packed_values = scratch, scratch + 2 * most_keys * size
    scores = scratch + 4 * most_keys * size
    weights = scores + 4 * most_keys * height
    with code.loop(heads) as head:
        own = qkv + head * (2 * size)
        _pack_keys(code, own + 2 * width, row_bytes, packed_keys, keys, size)
        _pack_values(code, own + 4 * width, row_bytes, packed_values, keys, most_keys, size)
        with code.loop(queries // height) as tile:
            with code.loop(keys // columns) as panel:
                left, right = own + tile * (height * row_bytes), packed_keys + panel * (2 * columns * size)
                sums = wide_tile(code, left, row_bytes, right, size)
                step, offset = (score_steps + head * 4).broadcast(), panel * (4 * columns)
                for row, pair in enumerate(sums):
                    terms = zip(pair, (mask + offset).load_several(2), strict=True)
                    masked = [s * step + hide for s, hide in terms]
                    (scores + offset + 4 * most_keys * row).store_several(masked)
            with code.loop(height) as query:
                _softmax(code, scores + query * (4 * most_keys), weights + query * (2 * most_keys), keys)
            with code.loop(size // columns) as panel:
                values = packed_values + panel * (2 * columns * most_keys)
                sums = wide_tile(code, weights, 2 * most_keys, values, tokens + 1)
                steps = value_steps + head * (4 * size) + panel * (4 * columns)
                corner = result + tile * (4 * height * width) + head * (4 * size) + panel * (4 * columns)
                for row, pair in enumerate(sums):
                    terms = zip(pair, steps.load_several(2), strict=True)
                    (corner + 4 * width * row).store_several([s * scale for s, scale in terms])


def _softmax(code: Code, scores: Pointer, weights: Pointer, keys: Count) -> None:
    highest, total = Variable(code.constant(_MASKED)), Variable(code.constant(0.0))
    with code.registers(keys, 2) as offset:
        highest.value = highest.value.max(Vector.max(*(scores + offset).load_several(2)))
    top = highest.value.folded(Vector.max)
    with code.registers(keys) as offset:
        power = exp2((scores + offset).load() - top)
        (scores + offset).store(power)
        total.value += power
    factor, size = total.value.folded(add).reciprocal() * _TOTAL_WEIGHT, code.isa.register_bytes
    with code.loop(keys // code.isa.tile_columns) as index:
        scaled = [power * factor for power in (scores + index * (2 * size)).load_several(2)]
        (weights + index * size).store(to_int16(*scaled))


def _pack_keys(code: Code, source: Pointer, row_bytes: int, target: Pointer, keys: Count, size: int) -> None:
    """To [panel of keys, pair of channels, key, 2]."""
    columns = code.isa.tile_columns
    with code.loop(keys // columns) as panel, code.loop(size // 2) as pair:
        start = source + panel * (columns * row_bytes) + pair * 4
        packed = target + panel * (2 * columns * size) + pair * (4 * columns)
        for key in range(columns):
            (packed + 4 * key).store((start + key * row_bytes).load(INT32, lanes=1))


def _pack_values(
    code: Code, source: Pointer, row_bytes: int, target: Pointer, keys: Count, most_keys: int, size: int
) -> None:
    """To [panel of channels, pair of keys, channel, 2]."""
    columns = code.isa.tile_columns
    interleaved = [channel + key * columns for channel in range(columns) for key in range(2)]
    with code.loop(keys // 2) as pair, code.loop(size // columns) as panel:
        start = source + pair * (2 * row_bytes) + panel * (2 * columns)
        both = start.load(INT16).shuffled(interleaved, (start + row_bytes).load(INT16))
        (target + panel * (2 * columns * most_keys) + pair * (4 * columns)).store(both)
