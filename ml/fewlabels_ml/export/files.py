"""The two formats. Both name their classes in the metadata `classes`, as a JSON list."""

import json
import logging
import math
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from fewlabels_ml.blocks import MAIN
from fewlabels_ml.export.head import PortableHead
from fewlabels_ml.export.standalone import Frame, FramedNetwork, Standalone
from fewlabels_ml.heads.model import OUTCOMES
from fewlabels_ml.networks import Blueprint, build_network

# A reader of format 2 would take a softmax over every class, so only a model that wants one is written in it.
_PLAIN_FORMAT, FORMAT = "2", "3"
_OPSET = 18
_FIRST_STEPS = """
<ir_version: {ir}, opset_import: ["" : {opset}]>
stretch (uint8[images, height, width, 3] pixels) => ({outputs}) {{
    stretch_count = Shape <end = 1> (pixels)
    stretch_low = Constant <value = float {{0}}> ()
    stretch_high = Constant <value = float {{255}}> ()
    crop_axes = Constant <value = int64[2] {{1, 2}}> ()
    crop_shape = Shape <start = 1, end = 3> (pixels)
    crop_sides = Cast <to = 11> (crop_shape)
    {stretches}
}}
"""
# Crops, then scales as Pillow's bicubic filter does, which the model was trained behind.
_STRETCH = """
    {name}_from = Constant <value = double[2] {{{top}, {left}}}> ()
    {name}_to = Constant <value = double[2] {{{bottom}, {right}}}> ()
    {name}_low = Mul (crop_sides, {name}_from)
    {name}_high = Mul (crop_sides, {name}_to)
    {name}_starts = Cast <to = 7> ({name}_low)
    {name}_cut = Cast <to = 7> ({name}_high)
    {name}_whole = Cast <to = 11> ({name}_cut)
    {name}_is_short = Less ({name}_whole, {name}_high)
    {name}_more = Cast <to = 7> ({name}_is_short)
    {name}_ends = Add ({name}_cut, {name}_more)
    {name}_cropped = Slice (pixels, {name}_starts, {name}_ends, crop_axes)
    {name}_floats = Cast <to = 1> ({name}_cropped)
    {name}_planes = Transpose <perm = [0, 3, 1, 2]> ({name}_floats)
    {name}_each = Constant <value = int64[3] {{3, {side}, {side}}}> ()
    {name}_sizes = Concat <axis = 0> (stretch_count, {name}_each)
    {name}_resized = Resize <
        mode = "cubic", cubic_coeff_a = -0.5, antialias = 1, exclude_outside = 1
    > ({name}_planes, , , {name}_sizes)
    {name}_rounded = Round ({name}_resized)
    {name}_clipped = Clip ({name}_rounded, stretch_low, stretch_high)
    {name} = Transpose <perm = [0, 2, 3, 1]> ({name}_clipped)
"""


class _FromSquares(nn.Module):
    def __init__(self, model: Standalone) -> None:
        super().__init__()
        self.model = model

    def forward(self, squares: list[Tensor]) -> tuple[Tensor, Tensor]:
        return self.model.judge_squares(squares)


def save_onnx(model: Standalone, class_names: list[str], path: Path, **metadata: str) -> None:
    """From `pixels`, RGB bytes of any size, [images, height, width, 3], to `probabilities` and `outcome`."""
    frames = {f"stretched{index}": each.frame for index, each in enumerate(model.encoders.values())}
    links = [(name, f"square{index}") for index, name in enumerate(frames)]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _FromSquares(model).eval(),
            ([torch.zeros(2, frame.side, frame.side, 3) for frame in frames.values()],),
            input_names=[square for _, square in links],
            output_names=["probabilities", "outcome"],
            dynamic_shapes=([{0: "images"}] * len(frames),),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program
    body = program.model_proto
    # Each node would name the source file that it came from, with its path on this machine.
    for part in (body.graph, *body.graph.node, *body.graph.value_info, *body.graph.input, *body.graph.output):
        part.ClearField("metadata_props")
    first = _FIRST_STEPS.format(
        ir=body.ir_version,
        opset=_OPSET,
        outputs=", ".join(
            f"float[images, {each.side}, {each.side}, 3] {name}" for name, each in frames.items()
        ),
        stretches="".join(_stretch(name, frame) for name, frame in frames.items()),
    )
    whole = onnx.compose.merge_models(onnx.parser.parse_model(first), body, links, producer_name="fewlabels")
    source_side = max(map(_source_side, frames.values()))
    helper.set_model_props(
        whole, metadata | _metadata(model, class_names) | {"source_side": str(source_side)}
    )
    onnx.save(whole, path, "protobuf")


def _stretch(name: str, frame: Frame) -> str:
    left, top, right, bottom = map(float, frame.region)
    return _STRETCH.format(name=name, side=frame.side, left=left, top=top, right=right, bottom=bottom)


def _source_side(frame: Frame) -> int:
    left, top, right, bottom = frame.region
    return math.ceil(frame.side / min(right - left, bottom - top))


def save_safetensors(model: Standalone, class_names: list[str], path: Path, **metadata: str) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    parts = {
        "encoders": {
            name: {
                "blueprint": asdict(each.network.blueprint),
                "blocks": each.blocks,
                "frame": each.frame._asdict(),
            }
            for name, each in model.encoders.items()
        },
        "adapters": {name: asdict(adapter.blueprint) for name, adapter in model.adapters.items()},
        "head": model.head.facts,
    }
    save_file(tensors, path, metadata | _metadata(model, class_names) | {"parts": json.dumps(parts)})


def load_standalone(path: str | Path) -> tuple[Standalone, list[str]]:
    """The PyTorch module in an exported safetensors file, and its class names."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("fewlabels_format") not in ("1", _PLAIN_FORMAT, FORMAT):
        raise ValueError(f"{path} is not a model that this release of fewlabels exports")
    tensors = load_file(path)
    parts, tensors = (
        (json.loads(metadata["parts"]), tensors) if "parts" in metadata else _format_1(metadata, tensors)
    )
    encoders = {
        name: FramedNetwork(
            build_network(Blueprint(**each["blueprint"]), _under(f"encoder.{name}.network.", tensors)),
            each["blocks"],
            Frame(**each["frame"]) if each["frame"] else None,
            _under(f"encoder.{name}.", tensors),
        )
        for name, each in parts["encoders"].items()
    }
    adapters = {
        name: build_network(Blueprint(**blueprint), _under(f"adapter.{name}.", tensors))
        for name, blueprint in parts["adapters"].items()
    }
    head = PortableHead(_under("head.", tensors), parts["head"])
    return Standalone(encoders, adapters, head), json.loads(metadata["classes"])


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


def _metadata(model: Standalone, class_names: list[str]) -> dict[str, str]:
    is_plain = not model.head.is_multi_label and not hasattr(model.head, "vacant")
    return {
        "fewlabels_format": _PLAIN_FORMAT if is_plain else FORMAT,
        "task": model.head.facts.get("task", "single-label"),
        "classes": json.dumps(class_names),
        "outcomes": json.dumps(OUTCOMES),
    }
