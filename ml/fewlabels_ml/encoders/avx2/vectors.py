"""Values in generated code: pointers, and 256-bit vectors with arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

LANES = 8
INDEX = ir.IntType(64)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INT32S = ir.VectorType(ir.IntType(32), LANES)
INT16S = ir.VectorType(ir.IntType(16), 2 * LANES)
INT8S = ir.VectorType(ir.IntType(8), 4 * LANES)


@dataclass(frozen=True)
class Vector:
    """A number used as an operand stands for that number in every lane."""

    builder: Any
    value: Any

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._binary("fadd" if self.value.type == FLOATS else "add", other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._binary("fsub", other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._binary("fmul", other)

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return self._binary("fdiv", other)

    def __lshift__(self, bits: int) -> "Vector":
        return self._binary("shl", bits)

    def max(self, other: "Vector | float") -> "Vector":
        return self.call("llvm.x86.avx.max.ps.256", FLOATS, other)

    def min(self, other: "Vector | float") -> "Vector":
        return self.call("llvm.x86.avx.min.ps.256", FLOATS, other)

    def sqrt(self) -> "Vector":
        return self.call("llvm.sqrt.v8f32", FLOATS)

    def reciprocal(self) -> "Vector":
        return Vector(self.builder, self._operand(1.0)) / self

    def rounded(self) -> "Vector":
        return self.call("llvm.x86.avx.cvt.ps2dq.256", INT32S)

    def to_floats(self) -> "Vector":
        return Vector(self.builder, self.builder.sitofp(self.value, FLOATS))

    def viewed_as(self, kind: Any) -> "Vector":
        return Vector(self.builder, self.builder.bitcast(self.value, kind))

    def shuffled(self, order: Sequence[int], other: "Vector | None" = None) -> "Vector":
        """Lanes picked from this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
        return Vector(self.builder, self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def folded(
        self, combine: Callable[["Vector", "Vector"], "Vector"], distances: Sequence[int] = (1, 2, 4)
    ) -> "Vector":
        """Each lane combined with those at the given distances; by default, with all."""
        result = self
        for distance in distances:
            result = combine(result, result.shuffled([lane ^ distance for lane in range(LANES)]))
        return result

    def call(self, intrinsic: str, result: Any, *others: "Vector | float") -> "Vector":
        arguments = [self.value, *map(self._operand, others)]
        module = self.builder.module
        if intrinsic not in module.globals:
            ir.Function(module, ir.FunctionType(result, [a.type for a in arguments]), intrinsic)
        return Vector(self.builder, self.builder.call(module.globals[intrinsic], arguments))

    def _binary(self, instruction: str, other: "Vector | float") -> "Vector":
        flags = ["contract"] if instruction.startswith("f") else []
        emit = getattr(self.builder, instruction)
        return Vector(self.builder, emit(self.value, self._operand(other), flags=flags))

    def _operand(self, other: "Vector | float") -> Any:
        return other.value if isinstance(other, Vector) else ir.Constant(self.value.type, other)


@dataclass(frozen=True)
class Index:
    """A loop's counter, or a multiple of it."""

    builder: Any
    value: Any

    def __mul__(self, factor: int) -> "Index":
        return Index(self.builder, self.builder.mul(self.value, INDEX(factor)))


@dataclass(frozen=True)
class Pointer:
    """Offsets count bytes."""

    builder: Any
    value: Any

    def __add__(self, offset: Index | int) -> "Pointer":
        step = offset.value if isinstance(offset, Index) else INDEX(offset)
        return Pointer(self.builder, self.builder.gep(self.value, [step]))

    def load(self, kind: Any = FLOATS) -> Vector:
        return Vector(self.builder, self.builder.load(self._to(kind), align=1))

    def broadcast(self, kind: Any = FLOATS) -> Vector:
        """The four bytes here, repeated."""
        return self.load(ir.VectorType(ir.FloatType(), 1)).shuffled([0] * LANES).viewed_as(kind)

    def store(self, vector: Vector) -> None:
        self.builder.store(vector.value, self._to(vector.value.type), align=1)

    def _to(self, kind: Any) -> Any:
        return self.builder.bitcast(self.value, kind.as_pointer())


def exp2(x: Vector) -> Vector:
    """Within 1e-4 of the value, between 2^-100 and 2^100."""
    x = x.max(-100.0).min(100.0)
    whole = x.rounded()
    rest = x - whole.to_floats()
    power = ((rest * 0.0551717 + 0.2426111) * rest + 0.693261) * rest + 0.9999281
    return (power.viewed_as(INT32S) + (whole << 23)).viewed_as(FLOATS)


def to_int16(first: Vector, second: Vector) -> Vector:
    """Sixteen floats rounded, in order."""
    packed = first.rounded().call("llvm.x86.avx2.packssdw", INT16S, second.rounded())
    return packed.viewed_as(INT32S).shuffled([0, 1, 4, 5, 2, 3, 6, 7])


def to_uint8(vectors: Sequence[Vector]) -> Vector:
    """Thirty-two floats rounded, in order."""
    a, b, c, d = (vector.rounded() for vector in vectors)
    low, high = a.call("llvm.x86.avx2.packssdw", INT16S, b), c.call("llvm.x86.avx2.packssdw", INT16S, d)
    packed = low.call("llvm.x86.avx2.packuswb", INT8S, high)
    return packed.viewed_as(INT32S).shuffled([0, 4, 1, 5, 2, 6, 3, 7])
