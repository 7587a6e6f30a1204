"""Generating functions with llvmlite, and turning them into machine code."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec

from llvmlite import binding, ir
from numpy.typing import NDArray

from fewlabels_ml.encoders.x86.instructions import InstructionSet
from fewlabels_ml.encoders.x86.vectors import FLOAT, INDEX, Count, Index, Pointer, Vector, register_of

_BYTE_POINTER = ir.IntType(8).as_pointer()
Arguments = ParamSpec("Arguments")


class Variable:
    """A vector that changes from one turn of a loop to the next."""

    def __init__(self, initial: Vector) -> None:
        self._builder = initial.builder
        with self._builder.goto_entry_block():
            self._slot = self._builder.alloca(initial.value.type)
        self.value = initial

    @property
    def value(self) -> Vector:
        return Vector(self._builder, self._builder.load(self._slot))

    @value.setter
    def value(self, vector: Vector) -> None:
        self._builder.store(vector.value, self._slot)


class Code:
    """The body of one function, which takes pointers, then counts, and returns nothing."""

    def __init__(self, module: Any, name: str, pointers: int, isa: InstructionSet, counts: int = 0) -> None:
        self.isa = isa
        self.function = ir.Function(
            module, ir.FunctionType(ir.VoidType(), [_BYTE_POINTER] * pointers + [INDEX] * counts), name
        )
        self.function.attributes.add("noinline")
        entry, body = self.function.append_basic_block(), self.function.append_basic_block()
        ir.IRBuilder(entry).branch(body)
        self.builder = ir.IRBuilder(body)
        self.arguments = [Pointer(self.builder, argument, isa) for argument in self.function.args[:pointers]]
        self.counts = [Index(self.builder, argument) for argument in self.function.args[pointers:]]

    def constant(self, number: float, kind: Any = FLOAT) -> Vector:
        return Vector(self.builder, ir.Constant(register_of(kind, self.isa.lanes), number))

    @contextmanager
    def loop(self, count: Count) -> Iterator[Index]:
        """Repeat the body of the `with` statement `count` times, at least once."""
        builder = self.builder
        before, body = builder.block, builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        counter = builder.phi(INDEX)
        counter.add_incoming(INDEX(0), before)
        yield Index(builder, counter)
        following, after = builder.add(counter, INDEX(1)), builder.append_basic_block()
        counter.add_incoming(following, builder.block)
        end = count.value if isinstance(count, Index) else INDEX(count)
        builder.cbranch(builder.icmp_signed("<", following, end), body, after)
        builder.position_at_end(after)

    def unrolled(self, count: Count, most: int) -> Iterator[Index]:
        """A loop of `count` turns, with up to `most` copies of the `for` statement's body.

        A count that is known only at run time is rounded up to a multiple of `most`.
        """
        copies = most if isinstance(count, Index) else max(n for n in range(1, most + 1) if count % n == 0)
        with self.loop((count + (copies - 1)) // copies) as turn:
            for copy in range(copies):
                yield turn * copies + copy

    @contextmanager
    def registers(self, floats: Count, at_once: int = 1) -> Iterator[Index]:
        """A loop over so many floats, which gives their offset in bytes."""
        with self.loop(floats // (at_once * self.isa.lanes)) as index:
            yield index * (at_once * self.isa.register_bytes)


def kernel(
    emit: Callable[Concatenate[Code, Arguments], None],
) -> Callable[Concatenate[Code, Arguments], None]:
    """Make `emit` a function of its own, generated once for each set of keyword arguments.

    The positional arguments are pointers, given at run time. So is a keyword argument that is an `Index`.
    """

    @functools.wraps(emit)
    def call(caller: Code, /, *pointers: Any, **keywords: Any) -> None:
        counts = {key: value for key, value in sorted(keywords.items()) if isinstance(value, Index)}
        constants = {key: value for key, value in keywords.items() if key not in counts}
        module, name = caller.builder.module, f"{emit.__name__}{sorted(constants.items())}"
        if name not in module.globals:
            body = Code(module, name, len(pointers), caller.isa, len(counts))
            arguments: Any = body.arguments
            named: Any = constants | dict(zip(counts, body.counts, strict=True))
            emit(body, *arguments, **named)
            body.builder.ret_void()
        caller.builder.call(module.globals[name], [each.value for each in (*pointers, *counts.values())])

    return call


class Program(Code):
    """The function that Python calls, with the address of its working memory."""

    def __init__(self, isa: InstructionSet) -> None:
        super().__init__(ir.Module(), "main", 1, isa)
        self._kept_alive: list[object] = []

    def address_of(self, array: NDArray[Any]) -> Pointer:
        self._kept_alive.append(array)
        return Pointer(self.builder, self.builder.inttoptr(INDEX(array.ctypes.data), _BYTE_POINTER), self.isa)

    def compile(self) -> Callable[[int], None]:
        """The result releases the GIL while it runs, and is valid as long as this object lives."""
        self.builder.ret_void()
        binding.check_jit_execution()
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine(
            self.isa.llvm_processor, self.isa.llvm_features, opt=2
        )
        module = binding.parse_assembly(str(self.builder.module))
        module.verify()
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
        engine = binding.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        self._kept_alive.append(engine)
        return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("main"))
