"""The engines that can run a pretrained text model on a device. Each imports its library when it is built."""

from collections.abc import Callable
from functools import cache, partial

import torch

from fewlabels_ml.encoders.engines import REFERENCE, half_precision
from fewlabels_ml.encoders.x86.formats import block_fits
from fewlabels_ml.encoders.x86.instructions import InstructionSet, available_instruction_sets
from fewlabels_ml.text.bert.engine import BertEngine
from fewlabels_ml.text.bert.reference import reference_forward
from fewlabels_ml.text.bert.weights import BertWeights, is_plain_bert, read_bert
from fewlabels_ml.text.encoder import NetworkEngine, TextEngine
from fewlabels_ml.text.model_files import TextModel
from fewlabels_ml.text.network import TextNetwork

Candidates = dict[str, Callable[[], TextEngine]]
_ONNX = "onnx-int8"
# Where the kernels run, they beat ONNX Runtime; and the wider registers beat the narrower.
_FASTEST_FIRST = ("avx512-int8", "avx2-int8", _ONNX)
_SAMPLES = (
    "My order has not arrived, and the tracking page shows nothing since Monday.",
    "The committee postponed its vote on the 2031 budget after a long debate about rail fares.",
    "lol no way!!! that was AMAZING",
    "We measure the growth of wheat under drought, and find that deeper roots delay wilting by 4.5 days.",
    "Wie kann ich mein Passwort ändern?",
    "这个产品的质量很好",
    "",
)


def pretrained_network(model: TextModel) -> TextNetwork:
    from fewlabels_ml.text.transformer import TransformerNetwork

    return TransformerNetwork.pretrained(model)


def candidate_engines(model: TextModel | TextNetwork, device: torch.device) -> Candidates:
    """By name. The reference is always among them."""
    if device.type == "cpu" and is_plain_bert(model):
        return _bert_engines(read_bert(model))
    network = cache(lambda: pretrained_network(model) if isinstance(model, TextModel) else model)

    def engine(precision: str) -> TextEngine:
        return NetworkEngine(network(), device, precision)

    return {f"torch-{each}": partial(engine, each) for each in ("fp32", half_precision(device)) if each}


def worth_a_trial(candidates: Candidates) -> Candidates:
    """A first start waits for the trial, so it leaves out those that cannot win, and builds each once."""
    slower = [name for name in _FASTEST_FIRST if name in candidates][1:]
    losers = {*slower, *(name.replace("int8", "int16") for name in slower)}
    return {name: cache(build) for name, build in candidates.items() if name not in losers}


def sample_texts(device: torch.device) -> list[str]:
    """A handful would time only a GPU's launching of kernels."""
    return [*_SAMPLES] * (1 if device.type == "cpu" else 256)


def _bert_engines(weights: BertWeights) -> Candidates:
    candidates: Candidates = {
        REFERENCE: partial(BertEngine, REFERENCE, weights, partial(reference_forward, weights), False),
        _ONNX: partial(_onnx_engine, weights),
    }
    for isa in available_instruction_sets():
        if block_fits(weights.blocks[0], weights.heads, isa):
            for name, wide in ((isa.engine, False), (isa.engine.replace("int8", "int16"), True)):
                candidates[name] = partial(_compiled_engine, name, weights, isa, wide)
    return candidates


def _onnx_engine(weights: BertWeights) -> TextEngine:
    from fewlabels_ml.text.bert.onnx_int8 import OnnxBert

    return BertEngine(_ONNX, weights, OnnxBert(weights))


def _compiled_engine(name: str, weights: BertWeights, isa: InstructionSet, wide: bool) -> TextEngine:
    from fewlabels_ml.text.bert.compiled import CompiledBert

    return BertEngine(name, weights, CompiledBert(weights, isa, wide))
