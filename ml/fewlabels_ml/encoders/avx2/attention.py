"""Attention in 16-bit integers, one head and six queries at a time."""

import math
from dataclasses import dataclass
from operator import add

import torch
from llvmlite import ir
from torch import Tensor

from fewlabels_ml.encoders.avx2.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.avx2.formats import TILE_COLUMNS, TILE_ROWS, WIDE_LENGTH, round_up
from fewlabels_ml.encoders.avx2.matmul import wide_tile
from fewlabels_ml.encoders.avx2.vectors import INT16S, LANES, Pointer, Vector, exp2, to_int16
from fewlabels_ml.encoders.checkpoint import Block, Linear

_PAIR = ir.VectorType(ir.IntType(32), 1)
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


def key_mask(tokens: int) -> Tensor:
    """Added to the scores, it hides the keys that only fill the last tile."""
    return torch.where(torch.arange(round_up(tokens, TILE_COLUMNS)) < tokens, 0.0, _MASKED)


def scratch_bytes(keys: int, head_width: int) -> int:
    return keys * (4 * head_width + 6 * TILE_ROWS)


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
    queries: int,
    tokens: int,
    width: int,
    heads: int,
) -> None:
    """From `qkv` int16 [tokens padded to whole tiles, 3 * width] to `result` float [queries, width]."""
    keys, size, row_bytes = round_up(tokens, TILE_COLUMNS), width // heads, 6 * width
    packed_keys, packed_values = scratch, scratch + 2 * keys * size
    scores = scratch + 4 * keys * size
    weights = scores + 4 * keys * TILE_ROWS
    with code.loop(heads) as head:
        own = qkv + head * (2 * size)
        _pack_keys(code, own + 2 * width, row_bytes, packed_keys, keys, size)
        _pack_values(code, own + 4 * width, row_bytes, packed_values, keys, size)
        with code.loop(queries // TILE_ROWS) as tile:
            with code.loop(keys // TILE_COLUMNS) as panel:
                left, right = own + tile * (TILE_ROWS * row_bytes), packed_keys + panel * (32 * size)
                sums = wide_tile(code, left, row_bytes, right, size)
                step = (score_steps + head * 4).broadcast()
                for row, pair in enumerate(sums):
                    for half, total in enumerate(pair):
                        hidden = (mask + panel * 64 + 32 * half).load()
                        (scores + panel * 64 + (32 * half + 4 * keys * row)).store(total * step + hidden)
            with code.loop(TILE_ROWS) as query:
                _softmax(code, scores + query * (4 * keys), weights + query * (2 * keys), keys)
            with code.loop(size // TILE_COLUMNS) as panel:
                values = packed_values + panel * (32 * keys)
                sums = wide_tile(code, weights, 2 * keys, values, round_up(tokens, 2))
                steps = value_steps + head * (4 * size) + panel * 64
                corner = result + tile * (4 * TILE_ROWS * width) + head * (4 * size) + panel * 64
                for row, pair in enumerate(sums):
                    for half, total in enumerate(pair):
                        (corner + (32 * half + 4 * width * row)).store(total * (steps + 32 * half).load())


def _softmax(code: Code, scores: Pointer, weights: Pointer, keys: int) -> None:
    highest, total = Variable(code.constant(_MASKED)), Variable(code.constant(0.0))
    with code.loop(keys // 16) as index:
        highest.value = highest.value.max((scores + index * 64).load().max((scores + index * 64 + 32).load()))
    top = highest.value.folded(Vector.max)
    with code.loop(keys // LANES) as index:
        power = exp2((scores + index * 32).load() - top)
        (scores + index * 32).store(power)
        total.value += power
    factor = total.value.folded(add).reciprocal() * _TOTAL_WEIGHT
    with code.loop(keys // 16) as index:
        first, second = ((scores + index * 64 + offset).load() * factor for offset in (0, 32))
        (weights + index * 32).store(to_int16(first, second))


def _pack_keys(code: Code, source: Pointer, row_bytes: int, target: Pointer, keys: int, size: int) -> None:
    """To [panel of keys, pair of channels, key, 2]."""
    with code.loop(keys // TILE_COLUMNS) as panel, code.loop(size // 2) as pair:
        start = source + panel * (TILE_COLUMNS * row_bytes) + pair * 4
        for key in range(TILE_COLUMNS):
            (target + panel * (32 * size) + pair * 64 + 4 * key).store((start + key * row_bytes).load(_PAIR))


def _pack_values(code: Code, source: Pointer, row_bytes: int, target: Pointer, keys: int, size: int) -> None:
    """To [panel of channels, pair of keys, channel, 2]."""
    interleaved = [channel + key * TILE_COLUMNS for channel in range(TILE_COLUMNS) for key in range(2)]
    with code.loop(keys // 2) as pair, code.loop(size // TILE_COLUMNS) as panel:
        start = source + pair * (2 * row_bytes) + panel * 32
        both = start.load(INT16S).shuffled(interleaved, (start + row_bytes).load(INT16S))
        (target + panel * (32 * keys) + pair * 64).store(both)
