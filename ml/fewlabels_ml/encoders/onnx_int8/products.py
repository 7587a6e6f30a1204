"""Matrix products in 8 bits, as ONNX nodes."""

import numpy as np
import torch
from torch import Tensor

from fewlabels_ml.encoders.checkpoint import Linear
from fewlabels_ml.encoders.onnx_int8.builder import GraphBuilder
from fewlabels_ml.encoders.pair_limit import pair_limited_step

_GELU_ZERO = 24  # the level that stands for 0: GELU puts out little below it
_GELU_DIP = 0.17  # the most that it does


def project(op: GraphBuilder, x: str, layer: Linear) -> str:
    levels, steps = _quantized(layer)
    return op("DynamicQuantizeMatMul", x, levels, steps, "", layer.bias)


def project_by_token(op: GraphBuilder, hidden: str, layer: Linear, after_gelu: bool) -> str:
    """A step for each token: a few tokens' activations are tens of times larger than the rest."""
    weight_levels, weight_steps = _quantized(layer)
    if after_gelu:
        zero, below_zero, sizes = _GELU_ZERO, _GELU_DIP, hidden
    else:
        zero, below_zero, sizes = 128, 1e-6, op("Abs", hidden)
    steps = op("Max", op("Div", op("ReduceMax", sizes, [1]), 255.0 - zero), below_zero / zero)
    flat_steps, zero_level = op("Reshape", steps, [-1]), np.array(zero, np.uint8)
    zero_levels = op("Expand", zero_level, op("Shape", flat_steps))
    levels = op("QuantizeLinear", hidden, flat_steps, zero_levels, axis=0)
    product = op("MatMulIntegerToFloat", levels, weight_levels, 1.0, weight_steps, zero_level)
    return op("Add", op("Mul", product, steps), layer.bias)


def _quantized(layer: Linear) -> tuple[Tensor, Tensor]:
    """Levels [inputs, outputs], and each output's step."""
    steps = pair_limited_step(layer.weight)
    return (layer.weight.T / steps).round().to(torch.int8), steps
