"""Integer matrix products, a tile at a time, whose sums stay in registers."""

from typing import Literal

from fewlabels_ml.encoders.x86.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.x86.formats import group_size
from fewlabels_ml.encoders.x86.vectors import INT8, INT16, INT32, Count, Pointer, Vector, exp2, to_int16

Finish = Literal["add", "gelu", "int16"]
Tile = list[list[Vector]]  # [row][left or right register]
_WEIGHT_BYTES_IN_CACHE = 200_000


@kernel
def linear(
    code: Code,
    levels: Pointer,
    input_steps: Pointer,
    weights: Pointer,
    weight_steps: Pointer,
    bias: Pointer,
    result: Pointer,
    *,
    rows: Count,
    inputs: int,
    outputs: int,
    wide: bool,
    finish: Finish,
) -> None:
    """A layer applied to quantised rows. `input_steps` is [rows, groups]; a wide row is one group."""
    height, columns = code.isa.tile_rows, code.isa.tile_columns
    groups = 1 if wide else inputs // group_size(inputs, code.isa)
    row_bytes = 2 * inputs if wide else inputs
    panel_bytes = columns * (row_bytes if wide else row_bytes + 4 * groups)
    panels = outputs // columns
    fitting = max(1, _WEIGHT_BYTES_IN_CACHE // panel_bytes)
    span = max(count for count in range(1, fitting + 1) if panels % count == 0)
    item = 2 if finish == "int16" else 4

    with code.loop(panels // span) as chunk, code.loop(rows // height) as tile, code.loop(span) as panel:

        def at_panel(start: Pointer, size: int) -> Pointer:
            return start + chunk * (span * size) + panel * size

        left, steps = levels + tile * (height * row_bytes), input_steps + tile * (height * groups * 4)
        right = at_panel(weights, panel_bytes)
        corner = at_panel(result, item * columns) + tile * (height * outputs * item)
        for row in range(height):
            (corner + row * outputs * item).prefetch(item * columns)
        if wide:
            sums = wide_tile(code, left, row_bytes, right, inputs)
            sums = [[s * (steps + 4 * row).broadcast() for s in pair] for row, pair in enumerate(sums)]
        else:
            sums = _narrow_tile(code, left, steps, right, inputs)
        scales, shifts = (at_panel(start, 4 * columns).load_several(2) for start in (weight_steps, bias))
        for row, pair in enumerate(sums):
            values = [pair[half] * scales[half] + shifts[half] for half in range(2)]
            _finish(values, corner + row * outputs * item, finish)


def wide_tile(code: Code, left: Pointer, row_bytes: int, right: Pointer, inputs: Count) -> Tile:
    """Sums of 16-bit products, as floats."""
    sums = _tile_of(code, [code.constant(0, INT32)] * 2)
    _accumulate(code, sums, left, row_bytes, right, inputs // 2, wide=True)
    return [[total.value.to_floats() for total in pair] for pair in sums]


def _narrow_tile(code: Code, left: Pointer, steps: Pointer, right: Pointer, inputs: int) -> Tile:
    size = group_size(inputs, code.isa)
    groups, step_bytes, vnni = inputs // size, 4 * code.isa.tile_columns, code.isa.vnni
    totals = _tile_of(code, [code.constant(0.0)] * 2)
    with code.loop(groups) as group:
        starts = right + group * ((size // 4 + 1) * step_bytes)
        sums = _tile_of(code, starts.load_several(2, INT32 if vnni else INT16))
        _accumulate(code, sums, left + group * size, inputs, starts + step_bytes, size // 4, wide=False)
        for row, pair in enumerate(sums):
            scale = (steps + group * 4 + row * groups * 4).broadcast()
            for total, lanes in zip(totals[row], pair, strict=True):
                whole = lanes.value if vnni else lanes.value.x86("pmadd.wd", INT32, code.constant(1, INT16))
                total.value += whole.to_floats() * scale
    return [[total.value for total in pair] for pair in totals]


def _tile_of(code: Code, pair: list[Vector]) -> list[list[Variable]]:
    return [[Variable(initial) for initial in pair] for _ in range(code.isa.tile_rows)]


def _accumulate(
    code: Code,
    sums: list[list[Variable]],
    left: Pointer,
    row_bytes: int,
    right: Pointer,
    steps: Count,
    wide: bool,
) -> None:
    """A step takes four bytes of each row and of each column."""
    factor = INT32 if code.isa.vnni else INT16 if wide else INT8
    for step in code.unrolled(steps, most=4 if code.isa.vnni else 1):
        columns = (right + step * (4 * code.isa.tile_columns)).load_several(2, factor)
        for row, pair in enumerate(sums):
            repeated = (left + step * 4 + row * row_bytes).broadcast(factor)
            for total, half in zip(pair, columns, strict=True):
                if code.isa.vnni:
                    total.value = total.value.x86("vpdpwssd" if wide else "vpdpbusd", INT32, repeated, half)
                elif wide:
                    total.value += repeated.x86("pmadd.wd", INT32, half)
                else:
                    total.value += repeated.x86("pmadd.ub.sw", INT16, half)


def _finish(values: list[Vector], target: Pointer, finish: Finish) -> None:
    if finish == "int16":
        target.store(to_int16(*values))
    elif finish == "gelu":
        target.store_several([_gelu(value) for value in values])
    else:
        target.store_several([value + old for value, old in zip(values, target.load_several(2), strict=True)])


def _gelu(x: Vector) -> Vector:
    """The tanh form, written as a sigmoid in base 2."""
    return x / (exp2(x * (x * x * -0.1029432 - 2.3022082)) + 1.0)
