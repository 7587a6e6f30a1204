"""Kernels that go through a float matrix row by row."""

from functools import reduce
from operator import add

from fewlabels_ml.encoders.x86.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.x86.formats import HALF_GROUP_LENGTH, WIDE_LENGTH, group_size
from fewlabels_ml.encoders.x86.vectors import Count, Pointer, Vector, to_int16, to_uint8

_SMALLEST_STEP = 1e-20


@kernel
def copy(code: Code, source: Pointer, target: Pointer, *, floats: Count) -> None:
    with code.registers(floats) as offset:
        (target + offset).store((source + offset).load())


@kernel
def layer_norm(
    code: Code,
    source: Pointer,
    scale: Pointer,
    shift: Pointer,
    target: Pointer,
    *,
    rows: Count,
    width: int,
    epsilon: float,
) -> None:
    with code.loop(rows) as row:
        start, total = source + row * (4 * width), Variable(code.constant(0.0))
        with code.registers(width, 4) as offset:
            total.value += reduce(add, (start + offset).load_several(4))
        mean = total.value.folded(add) * (1 / width)
        factor = (_squared_length(code, start, width, mean) * (1 / width) + epsilon).sqrt().reciprocal()
        with code.registers(width) as offset:
            value = ((start + offset).load() - mean) * factor * (scale + offset).load()
            (target + row * (4 * width) + offset).store(value + (shift + offset).load())


@kernel
def quantize_wide(
    code: Code, source: Pointer, levels: Pointer, steps: Pointer, *, rows: Count, width: int
) -> None:
    with code.loop(rows) as row:
        start = source + row * (4 * width)
        length = _squared_length(code, start, width, code.constant(0.0)).sqrt()
        step = (length * (1 / WIDE_LENGTH)).max(_SMALLEST_STEP)
        (steps + row * 4).store(step.shuffled([0]))
        factor = step.reciprocal()
        size = code.isa.register_bytes
        with code.loop(width // (2 * code.isa.lanes)) as index:
            scaled = [value * factor for value in (start + index * (2 * size)).load_several(2)]
            (levels + row * (2 * width) + index * size).store(to_int16(*scaled))


@kernel
def quantize_narrow(
    code: Code, source: Pointer, levels: Pointer, steps: Pointer, *, rows: Count, width: int, zero_level: int
) -> None:
    """Each group gets the finest step at which its levels fit a byte, and its sums fit their lanes."""
    size = group_size(width, code.isa)
    groups, count = rows * width // size, size // code.isa.lanes
    # Two loops, so that the slow square root and division of many groups overlap.
    with code.loop(groups) as group:
        values = (source + group * (4 * size)).load_several(count)
        above, below = reduce(Vector.max, values), reduce(Vector.min, values)
        step = (above * (1 / (255 - zero_level))).max(below * (-1 / zero_level))
        if not code.isa.vnni:
            half_lengths = reduce(add, (value * value for value in values)).folded(add, skip=2).sqrt()
            step = (half_lengths * (1 / HALF_GROUP_LENGTH)).max(step)
        (steps + group * 4).store(step.folded(Vector.max).max(_SMALLEST_STEP).shuffled([0]))
    with code.loop(groups) as group:
        factor = (steps + group * 4).broadcast().reciprocal()
        for first in range(0, size, 4 * code.isa.lanes):
            values = (source + group * (4 * size) + 4 * first).load_several(4)
            (levels + group * size + first).store(to_uint8([v * factor + float(zero_level) for v in values]))


def _squared_length(code: Code, start: Pointer, width: int, centre: Vector) -> Vector:
    total = Variable(code.constant(0.0))
    with code.registers(width, 4) as offset:
        centred = [value - centre for value in (start + offset).load_several(4)]
        total.value += reduce(add, (value * value for value in centred))
    return total.value.folded(add)
