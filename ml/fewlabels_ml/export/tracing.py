"""From a PyTorch module to an ONNX graph."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

OPSET = 18


def traced(
    module: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], free_axes: dict[int, Any]
) -> onnx.ModelProto:
    """The module takes a list of the inputs. Each has the same `free_axes`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            (list(inputs.values()),),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=([free_axes] * len(inputs),) if free_axes else None,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    _forget_sources(model.graph)
    return model


def _forget_sources(graph: onnx.GraphProto) -> None:
    """Each node would name the source file that it came from, with its path on this machine."""
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output):
        part.ClearField("metadata_props")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _forget_sources(attribute.g)
