"""The two formats. Both name their classes in the metadata `classes`, as a JSON list."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
from onnx import helper
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from fewlabels_ml.blocks import MAIN
from fewlabels_ml.export.head import PortableHead
from fewlabels_ml.export.image_onnx import image_graph
from fewlabels_ml.export.standalone import Frame, FramedNetwork, Standalone, TextStandalone
from fewlabels_ml.export.text_onnx import text_graph
from fewlabels_ml.heads.model import OUTCOMES
from fewlabels_ml.networks import Blueprint, build_network
from fewlabels_ml.text.loading import build_text_network

# A reader of format 2 would take a softmax over every class, so only a model that wants one is written in it.
_PLAIN_FORMAT, FORMAT, _TEXT_FORMAT = "2", "3", "4"
AnyStandalone = Standalone | TextStandalone


def save_onnx(model: AnyStandalone, class_names: list[str], path: Path, **metadata: str) -> None:
    """Its outputs are `probabilities` and `outcome`."""
    whole, own = text_graph(model) if isinstance(model, TextStandalone) else image_graph(model)
    helper.set_model_props(whole, metadata | _metadata(model, class_names) | own)
    onnx.save(whole, path, "protobuf")


def save_safetensors(model: AnyStandalone, class_names: list[str], path: Path, **metadata: str) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    parts = {
        "encoders": model.described(),
        "adapters": {name: asdict(adapter.blueprint) for name, adapter in model.adapters.items()},
        "head": model.head.facts,
    }
    save_file(tensors, path, metadata | _metadata(model, class_names) | {"parts": json.dumps(parts)})


def load_standalone(path: str | Path) -> tuple[AnyStandalone, list[str]]:
    """The PyTorch module in an exported safetensors file, and its class names."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("fewlabels_format") not in ("1", _PLAIN_FORMAT, FORMAT, _TEXT_FORMAT):
        raise ValueError(f"{path} is not a model that this release of fewlabels exports")
    tensors = load_file(path)
    parts, tensors = (
        (json.loads(metadata["parts"]), tensors) if "parts" in metadata else _format_1(metadata, tensors)
    )
    adapters = {
        name: build_network(Blueprint(**blueprint), _under(f"adapter.{name}.", tensors))
        for name, blueprint in parts["adapters"].items()
    }
    head, classes = PortableHead(_under("head.", tensors), parts["head"]), json.loads(metadata["classes"])
    if metadata["fewlabels_format"] == _TEXT_FORMAT:
        networks = {
            name: build_text_network(Blueprint(**each["blueprint"]), _under(f"encoder.{name}.", tensors))
            for name, each in parts["encoders"].items()
        }
        return TextStandalone(networks, adapters, head), classes
    encoders = {
        name: FramedNetwork(
            build_network(Blueprint(**each["blueprint"]), _under(f"encoder.{name}.network.", tensors)),
            each["blocks"],
            Frame(**each["frame"]) if each["frame"] else None,
            _under(f"encoder.{name}.", tensors),
        )
        for name, each in parts["encoders"].items()
    }
    return Standalone(encoders, adapters, head), classes


def _format_1(
    metadata: Mapping[str, str], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """It has one encoder, whose embeddings an adapter may replace, and the tile background in its head."""
    main = {name: json.loads(metadata.get(name, "null")) for name in ("blueprint", "frame")} | {"blocks": 2}
    adapters = {MAIN: json.loads(metadata["adapter"])} if "adapter" in metadata else {}
    places = {
        "network.": f"encoder.{MAIN}.network.",
        "head.": f"encoder.{MAIN}.",
        "adapter.": f"adapter.{MAIN}.",
    }
    moved = {new + name: part for old, new in places.items() for name, part in _under(old, tensors).items()}
    return {"encoders": {MAIN: main}, "adapters": adapters, "head": None}, tensors | moved


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): part for name, part in tensors.items() if name.startswith(prefix)}


def _metadata(model: AnyStandalone, class_names: list[str]) -> dict[str, str]:
    is_plain = not model.head.is_multi_label and not hasattr(model.head, "vacant")
    of_images = _PLAIN_FORMAT if is_plain else FORMAT
    return {
        "fewlabels_format": _TEXT_FORMAT if isinstance(model, TextStandalone) else of_images,
        "task": model.head.facts.get("task", "single-label"),
        "classes": json.dumps(class_names),
        "outcomes": json.dumps(OUTCOMES),
    }
