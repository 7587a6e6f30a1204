"""The engines that can run a model on a device. Each imports its library only when it is built."""

from collections.abc import Callable
from functools import partial

import torch

from fewlabels_ml.devices import is_bf16_gpu, processor_features
from fewlabels_ml.encoders.checkpoint import Weights
from fewlabels_ml.encoders.encoder import Engine
from fewlabels_ml.encoders.per_core import PerCoreEngine
from fewlabels_ml.encoders.torch_engine import TorchEngine
from fewlabels_ml.encoders.x86.formats import fits_tiles
from fewlabels_ml.encoders.x86.instructions import InstructionSet, available_instruction_sets

REFERENCE = "torch-fp32"
_BF16_FEATURES = {"avx512_bf16", "amx_bf16", "bf16"}
Candidates = dict[str, Callable[[], Engine]]


def candidate_engines(weights: Weights, device: torch.device) -> Candidates:
    """By name. The reference is always among them."""
    candidates: Candidates = {REFERENCE: partial(TorchEngine, weights, device, "fp32")}
    if precision := half_precision(device):
        candidates[f"torch-{precision}"] = partial(TorchEngine, weights, device, precision)
    if device.type == "cpu":
        candidates["onnx-int8"] = partial(_onnx_engine, weights)
        for isa in available_instruction_sets():
            if fits_tiles(weights, isa):
                candidates[isa.engine] = partial(_compiled_engine, weights, isa)
    return candidates


def half_precision(device: torch.device) -> str | None:
    if device.type == "cpu":
        return "bf16" if _BF16_FEATURES.intersection(processor_features()) else None
    return "bf16" if is_bf16_gpu(device) else "fp16"


def _onnx_engine(weights: Weights) -> Engine:
    from fewlabels_ml.encoders.onnx_int8.graph import build_graph
    from fewlabels_ml.encoders.onnx_int8.model import OnnxModel

    return PerCoreEngine("onnx-int8", OnnxModel(build_graph(weights), weights.architecture))


def _compiled_engine(weights: Weights, isa: InstructionSet) -> Engine:
    from fewlabels_ml.encoders.x86.model import CompiledModel

    return PerCoreEngine(isa.engine, CompiledModel(weights, isa))
