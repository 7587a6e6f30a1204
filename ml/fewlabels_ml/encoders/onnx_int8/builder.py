"""Writing an ONNX graph as ordinary expressions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "FusedMatMul", "MatMulIntegerToFloat"}
Operand = str | Tensor | np.ndarray | list[int] | int | float


class GraphBuilder:
    """A string operand names an earlier result; any other operand becomes a constant."""

    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="encoder")

    def input(self, name: str, dtype: int, shape: Sequence[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.several(1, operator, *operands, **attributes)[0]

    def several(self, count: int, operator: str, *operands: Operand, **attributes: Any) -> list[str]:
        results = [f"{operator}_{len(self._graph.node)}_{index}" for index in range(count)]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        inputs = [self._name(operand) for operand in operands]
        self._graph.node.append(helper.make_node(operator, inputs, results, domain=domain, **attributes))
        return results

    def rows(self, matrix: str, start: int, stop: int, axis: int = 0) -> str:
        return self("Slice", matrix, [start], [stop], [axis])

    def serialize(self, output: str) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None))
        operator_sets = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(self._graph, opset_imports=operator_sets, ir_version=9)
        return bytes(model.SerializeToString())

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = operand.numpy() if isinstance(operand, Tensor) else np.asarray(operand)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name
