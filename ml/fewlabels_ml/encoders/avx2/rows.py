"""Kernels that go through a float matrix row by row."""

from functools import reduce
from operator import add

from fewlabels_ml.encoders.avx2.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.avx2.formats import GROUP, HALF_GROUP_LENGTH, WIDE_LENGTH
from fewlabels_ml.encoders.avx2.vectors import LANES, Pointer, Vector, to_int16, to_uint8

_SMALLEST_STEP = 1e-20


@kernel
def copy(code: Code, source: Pointer, target: Pointer, *, floats: int) -> None:
    with code.loop(floats // LANES) as index:
        (target + index * 32).store((source + index * 32).load())


@kernel
def layer_norm(
    code: Code,
    source: Pointer,
    scale: Pointer,
    shift: Pointer,
    target: Pointer,
    *,
    rows: int,
    width: int,
    epsilon: float,
) -> None:
    with code.loop(rows) as row:
        start, total = source + row * (4 * width), Variable(code.constant(0.0))
        with code.loop(width // 32) as index:
            total.value += reduce(add, _vectors(start + index * 128, 32))
        mean = total.value.folded(add) * (1 / width)
        factor = (_squared_length(code, start, width, mean) * (1 / width) + epsilon).sqrt().reciprocal()
        with code.loop(width // LANES) as index:
            offset = index * 32
            value = ((start + offset).load() - mean) * factor * (scale + offset).load() + (
                shift + offset
            ).load()
            (target + row * (4 * width) + offset).store(value)


@kernel
def quantize_wide(
    code: Code, source: Pointer, levels: Pointer, steps: Pointer, *, rows: int, width: int
) -> None:
    with code.loop(rows) as row:
        start = source + row * (4 * width)
        length = _squared_length(code, start, width, code.constant(0.0)).sqrt()
        step = (length * (1 / WIDE_LENGTH)).max(_SMALLEST_STEP)
        (steps + row * 4).store(step.shuffled([0]))
        factor = step.reciprocal()
        with code.loop(width // 16) as index:
            scaled = [value * factor for value in _vectors(start + index * 64, 16)]
            (levels + row * (2 * width) + index * 32).store(to_int16(*scaled))


@kernel
def quantize_narrow(
    code: Code, source: Pointer, levels: Pointer, steps: Pointer, *, rows: int, width: int, zero_level: int
) -> None:
    """Each group gets the finest step at which its levels fit a byte and its halves are short enough."""
    groups = rows * width // GROUP
    # Two loops, so that the slow square root and division of many groups overlap.
    with code.loop(groups) as group:
        values = _vectors(source + group * (4 * GROUP), GROUP)
        half_lengths = reduce(add, (value * value for value in values)).folded(add, (1, 4)).sqrt()
        above, below = reduce(Vector.max, values), reduce(Vector.min, values)
        in_range = (above * (1 / (255 - zero_level))).max(below * (-1 / zero_level))
        step = (half_lengths * (1 / HALF_GROUP_LENGTH)).max(in_range).folded(Vector.max)
        (steps + group * 4).store(step.max(_SMALLEST_STEP).shuffled([0]))
    with code.loop(groups) as group:
        factor = (steps + group * 4).broadcast().reciprocal()
        for first in range(0, GROUP, 32):
            values = _vectors(source + group * (4 * GROUP) + 4 * first, 32)
            (levels + group * GROUP + first).store(to_uint8([v * factor + float(zero_level) for v in values]))


def _squared_length(code: Code, start: Pointer, width: int, centre: Vector) -> Vector:
    total = Variable(code.constant(0.0))
    with code.loop(width // 32) as index:
        centred = [value - centre for value in _vectors(start + index * 128, 32)]
        total.value += reduce(add, (value * value for value in centred))
    return total.value.folded(add)


def _vectors(start: Pointer, floats: int) -> list[Vector]:
    return [(start + 4 * first).load() for first in range(0, floats, LANES)]
