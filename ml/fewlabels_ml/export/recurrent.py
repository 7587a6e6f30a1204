"""PyTorch's exporter fixes an LSTM's length at that of the example, so ONNX's operator is named directly."""

import copy
from typing import TypeVar

import torch
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)
# PyTorch's gates are input, forget, cell, output. ONNX's are input, output, forget, cell.
_GATES = [0, 3, 1, 2]


class _OnnxLstm(nn.Module):
    def __init__(self, layer: nn.LSTM) -> None:
        super().__init__()
        assert layer.batch_first and layer.num_layers == 1 and not layer.bidirectional
        inputs, states, *biases = (
            each.detach().unflatten(0, (4, -1))[_GATES].flatten(0, 1)[None] for each in layer.parameters()
        )
        self.inputs, self.states, self.biases = map(nn.Buffer, (inputs, states, torch.cat(biases, 1)))
        self.size = layer.hidden_size

    def forward(self, given: Tensor) -> tuple[Tensor, None]:
        states = torch.onnx.ops.symbolic(
            "LSTM",
            (given.transpose(0, 1), self.inputs, self.states, self.biases),
            {"hidden_size": self.size},
            dtype=given.dtype,
            shape=(given.shape[1], 1, given.shape[0], self.size),
        )
        return states[:, 0].transpose(0, 1), None


def for_any_length(module: Module) -> Module:
    """Itself if it has no LSTM, or else a copy that can be exported but not run."""
    if not (layers := {name: each for name, each in module.named_modules() if isinstance(each, nn.LSTM)}):
        return module
    module = copy.deepcopy(module)
    for name, layer in layers.items():
        module.set_submodule(name, _OnnxLstm(layer))
    return module
