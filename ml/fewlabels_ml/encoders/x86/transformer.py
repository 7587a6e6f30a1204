"""What compiled transformers share: working memory in named buffers, and the steps of a block."""

import threading
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from fewlabels_ml.encoders.checkpoint import Linear, Norm
from fewlabels_ml.encoders.x86 import rows
from fewlabels_ml.encoders.x86.compiler import Program
from fewlabels_ml.encoders.x86.formats import GROUP, PackedLinear, aligned, pack_narrow, pack_wide, round_up
from fewlabels_ml.encoders.x86.instructions import InstructionSet
from fewlabels_ml.encoders.x86.matmul import Finish, linear
from fewlabels_ml.encoders.x86.vectors import Count, Pointer

CENTRED_ZERO = 128
GELU_ZERO = 64  # GELU puts out little below zero


class CompiledTransformer:
    """Callable from any number of threads; each gets its own working memory."""

    def __init__(self, isa: InstructionSet, most_rows: int, widest: int, sizes: Mapping[str, int]) -> None:
        """`sizes` has the bytes of each buffer that a subclass adds, `tokens` among them."""
        values = most_rows * widest
        sizes = {**sizes, "floats": 4 * values, "levels": 2 * values, "steps": 4 * values // GROUP}
        *starts, self._memory_bytes = accumulate((round_up(size, 64) for size in sizes.values()), initial=0)
        self._offsets = dict(zip(sizes, starts, strict=True))
        self._per_thread = threading.local()
        self._program, self._rows = Program(isa), most_rows

    @property
    def _memory(self) -> NDArray[np.uint8]:
        if not hasattr(self._per_thread, "memory"):
            self._per_thread.memory = aligned(np.zeros(self._memory_bytes, np.uint8))
        memory: NDArray[np.uint8] = self._per_thread.memory
        return memory

    def _view(self, buffer: str, dtype: type[np.generic], columns: int) -> NDArray[Any]:
        return np.ndarray((self._rows, columns), dtype, self._memory, self._offsets[buffer])

    def _normalise(self, norm: Norm, epsilon: float, count: Count, target: str = "floats") -> None:
        """From `tokens`."""
        rows.layer_norm(
            self._program,
            self._buffer("tokens"),
            self._constant(norm.scale),
            self._constant(norm.shift),
            self._buffer(target),
            rows=count,
            width=len(norm.scale),
            epsilon=epsilon,
        )

    def _project(
        self,
        layer: Linear,
        count: Count,
        wide: bool,
        finish: Finish,
        target: str,
        zero: int = CENTRED_ZERO,
        origin: str = "floats",
    ) -> None:
        code, (outputs, inputs) = self._program, layer.weight.shape
        source, levels, steps = map(self._buffer, (origin, "levels", "steps"))
        if wide:
            rows.quantize_wide(code, source, levels, steps, rows=count, width=inputs)
        else:
            rows.quantize_narrow(code, source, levels, steps, rows=count, width=inputs, zero_level=zero)
        linear(
            code,
            *(levels, steps),
            *self._packed(pack_wide(layer, code.isa) if wide else pack_narrow(layer, zero, code.isa)),
            self._buffer(target),
            rows=count,
            inputs=inputs,
            outputs=outputs,
            wide=wide,
            finish=finish,
        )

    def _buffer(self, name: str) -> Pointer:
        return self._program.arguments[0] + self._offsets[name]

    def _constant(self, values: Tensor) -> Pointer:
        return self._program.address_of(aligned(values.numpy()))

    def _packed(self, layer: PackedLinear) -> tuple[Pointer, Pointer, Pointer]:
        address_of = self._program.address_of
        return address_of(layer.levels), address_of(layer.steps), address_of(layer.bias)
