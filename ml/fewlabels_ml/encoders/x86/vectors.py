"""Values in generated code: pointers, and vectors of one register with arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from fewlabels_ml.encoders.x86.instructions import InstructionSet

INDEX = ir.IntType(64)
FLOAT, INT32, INT16, INT8 = ir.FloatType(), ir.IntType(32), ir.IntType(16), ir.IntType(8)


def register_of(kind: Any, lanes: int) -> Any:
    """The type of a register of `lanes` floats, filled with numbers of this kind."""
    return ir.VectorType(kind, lanes if kind == FLOAT else 32 * lanes // kind.width)


@dataclass(frozen=True)
class Vector:
    """A number used as an operand stands for that number in every lane."""

    builder: Any
    value: Any

    @property
    def lanes(self) -> int:
        """Of 32 bits each, whatever the vector holds."""
        kind = self.value.type
        return int(kind.count if kind.element == FLOAT else kind.count * kind.element.width // 32)

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._binary("fadd" if self.value.type.element == FLOAT else "add", other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._binary("fsub", other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._binary("fmul", other)

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return self._binary("fdiv", other)

    def __lshift__(self, bits: int) -> "Vector":
        return self._binary("shl", bits)

    def max(self, other: "Vector | float") -> "Vector":
        return self._chosen(">", other)

    def min(self, other: "Vector | float") -> "Vector":
        return self._chosen("<", other)

    def sqrt(self) -> "Vector":
        return self.call(f"llvm.sqrt.v{self.lanes}f32", FLOAT)

    def reciprocal(self) -> "Vector":
        return Vector(self.builder, self._operand(1.0)) / self

    def rounded(self) -> "Vector":
        return self.call(f"llvm.lrint.v{self.lanes}i32.v{self.lanes}f32", INT32)

    def to_floats(self) -> "Vector":
        return Vector(self.builder, self.builder.sitofp(self.value, register_of(FLOAT, self.lanes)))

    def viewed_as(self, kind: Any) -> "Vector":
        return Vector(self.builder, self.builder.bitcast(self.value, register_of(kind, self.lanes)))

    def shuffled(self, order: Sequence[int], other: "Vector | None" = None) -> "Vector":
        """Lanes picked from this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
        return Vector(self.builder, self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def folded(self, combine: Callable[["Vector", "Vector"], "Vector"], skip: int = 0) -> "Vector":
        """Each lane combined with all others, or with those whose index agrees in the bit `skip`."""
        result = self
        for distance in (1, 2, 4, 8):
            if distance < self.lanes and distance != skip:
                result = combine(result, result.shuffled([lane ^ distance for lane in range(self.lanes)]))
        return result

    def x86(self, instruction: str, result: Any, *others: "Vector") -> "Vector":
        """LLVM's intrinsic of that name, for registers of this width."""
        name = f"avx2.{instruction}" if self.lanes == 8 else f"avx512.{instruction}.512"
        return self.call(f"llvm.x86.{name}", result, *others)

    def call(self, intrinsic: str, result: Any, *others: "Vector") -> "Vector":
        arguments, module = [self.value, *map(self._operand, others)], self.builder.module
        if intrinsic not in module.globals:
            signature = ir.FunctionType(register_of(result, self.lanes), [a.type for a in arguments])
            ir.Function(module, signature, intrinsic)
        return Vector(self.builder, self.builder.call(module.globals[intrinsic], arguments))

    def _chosen(self, comparison: str, other: "Vector | float") -> "Vector":
        wins = self.builder.fcmp_ordered(comparison, self.value, self._operand(other))
        return Vector(self.builder, self.builder.select(wins, self.value, self._operand(other)))

    def _binary(self, instruction: str, other: "Vector | float") -> "Vector":
        flags = ["contract"] if instruction.startswith("f") else []
        emit = getattr(self.builder, instruction)
        return Vector(self.builder, emit(self.value, self._operand(other), flags=flags))

    def _operand(self, other: "Vector | float") -> Any:
        return other.value if isinstance(other, Vector) else ir.Constant(self.value.type, other)


@dataclass(frozen=True)
class Index:
    """A whole number that is known only at run time, such as a loop's counter."""

    builder: Any
    value: Any

    def __add__(self, count: int) -> "Index":
        return Index(self.builder, self.builder.add(self.value, INDEX(count)))

    def __mul__(self, factor: int) -> "Index":
        return Index(self.builder, self.builder.mul(self.value, INDEX(factor)))

    def __floordiv__(self, divisor: int) -> "Index":
        return Index(self.builder, self.builder.udiv(self.value, INDEX(divisor)))


Count = int | Index


@dataclass(frozen=True)
class Pointer:
    """Offsets count bytes."""

    builder: Any
    value: Any
    isa: InstructionSet

    def __add__(self, offset: Index | int) -> "Pointer":
        step = offset.value if isinstance(offset, Index) else INDEX(offset)
        return Pointer(self.builder, self.builder.gep(self.value, [step]), self.isa)

    def load(self, kind: Any = FLOAT, lanes: int | None = None) -> Vector:
        register = register_of(kind, lanes or self.isa.lanes)
        return Vector(self.builder, self.builder.load(self._to(register), align=1))

    def load_index(self) -> Index:
        return Index(self.builder, self.builder.load(self._to(INDEX)))

    def load_several(self, count: int, kind: Any = FLOAT) -> list[Vector]:
        return [(self + index * self.isa.register_bytes).load(kind) for index in range(count)]

    def broadcast(self, kind: Any = FLOAT) -> Vector:
        """The four bytes here, repeated."""
        return self.load(lanes=1).shuffled([0] * self.isa.lanes).viewed_as(kind)

    def store_several(self, vectors: Sequence[Vector]) -> None:
        for index, vector in enumerate(vectors):
            (self + index * self.isa.register_bytes).store(vector)

    def store(self, vector: Vector) -> None:
        self.builder.store(vector.value, self._to(vector.value.type), align=1)

    def prefetch(self, size: int) -> None:
        signature = ir.FunctionType(ir.VoidType(), [self.value.type, INT32, INT32, INT32])
        function = self.builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        for line in range(0, size, 64):
            for_reading, to_second_level, data = INT32(0), INT32(2), INT32(1)
            self.builder.call(function, [(self + line).value, for_reading, to_second_level, data])

    def _to(self, kind: Any) -> Any:
        return self.builder.bitcast(self.value, kind.as_pointer())


def exp2(x: Vector) -> Vector:
    """Within 1e-4 of the value, between 2^-100 and 2^100."""
    x = x.max(-100.0).min(100.0)
    whole = x.rounded()
    rest = x - whole.to_floats()
    power = ((rest * 0.0551717 + 0.2426111) * rest + 0.693261) * rest + 0.9999281
    return (power.viewed_as(INT32) + (whole << 23)).viewed_as(FLOAT)


def to_int16(first: Vector, second: Vector) -> Vector:
    """Two registers of floats, rounded and in order."""
    packed = first.rounded().x86("packssdw", INT16, second.rounded())
    return _in_order(packed, sources=2)


def to_uint8(vectors: Sequence[Vector]) -> Vector:
    """Four registers of floats, rounded and in order."""
    a, b, c, d = (vector.rounded() for vector in vectors)
    packed = a.x86("packssdw", INT16, b).x86("packuswb", INT8, c.x86("packssdw", INT16, d))
    return _in_order(packed, sources=4)


def _in_order(packed: Vector, sources: int) -> Vector:
    """Packing instructions work within each 128 bits, so they interleave their sources."""
    order = sorted(range(packed.lanes), key=lambda lane: lane % 4 * sources // 4)
    return packed.viewed_as(INT32).shuffled(order)
