"""Integer matrix products, a tile of 6 rows by 16 columns at a time: twelve sums in registers."""

from typing import Any, Literal

from fewlabels_ml.encoders.avx2.compiler import Code, Variable, kernel
from fewlabels_ml.encoders.avx2.formats import GROUP, TILE_COLUMNS, TILE_ROWS
from fewlabels_ml.encoders.avx2.vectors import INT8S, INT16S, INT32S, Pointer, Vector, exp2, to_int16

Finish = Literal["add", "gelu", "int16"]
Tile = list[list[Vector]]  # [row][left or right eight columns]
_STEP_BYTES = 4 * TILE_COLUMNS  # a step takes four bytes of each row and of each column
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
    rows: int,
    inputs: int,
    outputs: int,
    wide: bool,
    finish: Finish,
) -> None:
    """A layer applied to quantised rows. `input_steps` is [rows, groups]; a wide row is one group."""
    groups = 1 if wide else inputs // GROUP
    row_bytes = 2 * inputs if wide else inputs
    panel_bytes = TILE_COLUMNS * (row_bytes if wide else row_bytes + 4 * groups)
    panels = outputs // TILE_COLUMNS
    fitting = max(1, _WEIGHT_BYTES_IN_CACHE // panel_bytes)
    span = max(count for count in range(1, fitting + 1) if panels % count == 0)
    item = 2 if finish == "int16" else 4

    with code.loop(panels // span) as chunk, code.loop(rows // TILE_ROWS) as tile, code.loop(span) as panel:

        def at_panel(start: Pointer, size: int) -> Pointer:
            return start + chunk * (span * size) + panel * size

        left, steps = levels + tile * (TILE_ROWS * row_bytes), input_steps + tile * (TILE_ROWS * groups * 4)
        right = at_panel(weights, panel_bytes)
        if wide:
            sums = wide_tile(code, left, row_bytes, right, inputs)
            sums = [[s * (steps + 4 * row).broadcast() for s in pair] for row, pair in enumerate(sums)]
        else:
            sums = _narrow_tile(code, left, steps, right, inputs)
        scales, shifts = (_halves(at_panel(start, 4 * TILE_COLUMNS)) for start in (weight_steps, bias))
        corner = at_panel(result, item * TILE_COLUMNS) + tile * (TILE_ROWS * outputs * item)
        for row, pair in enumerate(sums):
            values = [pair[half] * scales[half] + shifts[half] for half in range(2)]
            _finish(values, corner + row * outputs * item, finish)


def wide_tile(code: Code, left: Pointer, row_bytes: int, right: Pointer, inputs: int) -> Tile:
    """Sums of 16-bit products, as floats."""
    sums = [[Variable(code.constant(0, INT32S)) for _ in range(2)] for _ in range(TILE_ROWS)]
    with code.loop(inputs // 2) as step:
        _accumulate(sums, left + step * 4, row_bytes, right + step * _STEP_BYTES, wide=True)
    return [[total.value.to_floats() for total in pair] for pair in sums]


def _narrow_tile(code: Code, left: Pointer, steps: Pointer, right: Pointer, inputs: int) -> Tile:
    groups, ones = inputs // GROUP, code.constant(1, INT16S)
    totals = [[Variable(code.constant(0.0)) for _ in range(2)] for _ in range(TILE_ROWS)]
    with code.loop(groups) as group:
        starts = right + group * ((GROUP // 4 + 1) * _STEP_BYTES)
        sums = [[Variable(start) for start in _halves(starts, INT16S)] for _ in range(TILE_ROWS)]
        with code.loop(GROUP // 4) as step:
            columns = starts + _STEP_BYTES + step * _STEP_BYTES
            _accumulate(sums, left + group * GROUP + step * 4, inputs, columns, wide=False)
        for row in range(TILE_ROWS):
            scale = (steps + group * 4 + row * groups * 4).broadcast()
            for total, lanes in zip(totals[row], sums[row], strict=True):
                total.value += lanes.value.call("llvm.x86.avx2.pmadd.wd", INT32S, ones).to_floats() * scale
    return [[total.value for total in pair] for pair in totals]


def _accumulate(
    sums: list[list[Variable]], left: Pointer, row_bytes: int, right: Pointer, wide: bool
) -> None:
    multiply = "llvm.x86.avx2.pmadd.wd" if wide else "llvm.x86.avx2.pmadd.ub.sw"
    factor, product = (INT16S, INT32S) if wide else (INT8S, INT16S)
    columns = _halves(right, factor)
    for row, pair in enumerate(sums):
        repeated = (left + row * row_bytes).broadcast(factor)
        for total, half in zip(pair, columns, strict=True):
            total.value += repeated.call(multiply, product, half)


def _halves(start: Pointer, *kind: Any) -> list[Vector]:
    return [start.load(*kind), (start + 32).load(*kind)]


def _finish(values: list[Vector], target: Pointer, finish: Finish) -> None:
    if finish == "int16":
        target.store(to_int16(*values))
        return
    for half, value in enumerate(values):
        place = target + 32 * half
        place.store(_gelu(value) if finish == "gelu" else value + place.load())


def _gelu(x: Vector) -> Vector:
    """The tanh form, written as a sigmoid in base 2."""
    return x / (exp2(x * (x * x * -0.1029432 - 2.3022082)) + 1.0)
