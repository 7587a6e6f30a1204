"""A pretrained transformer as a text network: a sentence encoder, BERT, GPT-2, or T5's encoder."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_TEXT_ENCODING_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForTextEncoding,
)
from transformers.utils import logging

from fewlabels_ml.blocks import POOLINGS, layer_at
from fewlabels_ml.encoders.model_files import BadModelFiles
from fewlabels_ml.networks.network import Blueprint
from fewlabels_ml.text.model_files import TextModel
from fewlabels_ml.text.network import TextNetwork, masked_mean

_ACTIVATIONS = {"Identity": nn.Identity, "Tanh": nn.Tanh, "ReLU": nn.ReLU, "GELU": nn.GELU}


class TransformerNetwork(TextNetwork):
    """Its blocks are the model's own pooling, and the mean of an inner layer's tokens."""

    def __init__(self, blueprint: Blueprint, tokenizer: Tokenizer, folder: Path | None = None) -> None:
        body, dense = _body(blueprint.config["model"], folder), blueprint.config["dense"]
        width = dense[-1]["out_features"] if dense else body.config.hidden_size
        super().__init__(blueprint, tokenizer, width, 2 if width == body.config.hidden_size else 1)
        self.body = body
        self.dense = nn.Sequential(*map(_dense_layer, dense))
        self.eval()

    @classmethod
    def pretrained(cls, model: TextModel) -> "TransformerNetwork":
        network = cls(model.blueprint, model.tokenizer, model.folder)
        for layer, path in zip(network.dense, model.dense_files, strict=True):
            layer.load_state_dict(load_file(path))
        return network

    def features(self, ids: Tensor, mask: Tensor) -> Tensor:
        output = self.body(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        summary = self.dense(pool(output.last_hidden_state.float(), mask, self.blueprint.config["pooling"]))
        inner = output.hidden_states[layer_at(POOLINGS["mean"].depth, len(output.hidden_states) - 1)]
        # In GPT-2 and T5 a few tokens' states are a hundred times longer than the rest.
        blocks = [summary.float(), masked_mean(normalize(inner.float(), dim=2), mask)]
        return torch.stack(blocks[: len(self.blocks)], 1)


def pool(states: Tensor, mask: Tensor, pooling: str) -> Tensor:
    """The modes have sentence-transformers' names."""
    if pooling == "cls":
        return states[:, 0]
    if pooling == "max":
        return states.masked_fill(mask[:, :, None] == 0, -1e9).amax(1)
    places, lengths = mask.cumsum(1) * mask, mask.sum(1, keepdim=True)
    if pooling == "mean_sqrt_len_tokens":
        return masked_mean(states, mask) * lengths.float().sqrt()
    return masked_mean(
        states, {"mean": mask, "weightedmean": places, "lasttoken": places == lengths}[pooling]
    )


def _body(settings: dict[str, Any], folder: Path | None) -> Any:
    # Or the weights of a task's head are reported as unexpected, one by one.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if (model_type := settings.get("model_type")) not in CONFIG_MAPPING:
        raise BadModelFiles(f"its model type is {model_type!r}, which transformers does not know")
    settings = {**settings, "use_cache": False}
    config = AutoConfig.for_model(**settings)
    kind: Any = AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel
    if folder is None:
        model = kind.from_config(config, dtype=torch.float32, trust_remote_code=False)
    else:
        model, report = kind.from_pretrained(
            folder, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
            raise BadModelFiles(f"it lacks the tensor {missing[0]!r}")
    if model.main_input_name != "input_ids":
        raise BadModelFiles(f"a {config.model_type} model reads no text")
    if hasattr(model, "pooler"):
        model.pooler = None
    return model.get_encoder() if hasattr(model, "shared") else model


def _dense_layer(config: dict[str, Any]) -> nn.Module:
    activation = config["activation_function"].rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise BadModelFiles(f"its activation {activation} is not supported")
    layer = nn.Sequential()
    layer.add_module("linear", nn.Linear(config["in_features"], config["out_features"], config["bias"]))
    layer.add_module("activation", _ACTIVATIONS[activation]())
    return layer
