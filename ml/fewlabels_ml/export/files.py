"""The two formats. Both name their classes in the metadata `classes`, as a JSON list."""

import json
import logging
import math
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from onnx import helper
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from fewlabels_ml.export.standalone import Frame, Standalone
from fewlabels_ml.networks import Blueprint, build_network

FORMAT = "1"
_OPSET = 18
# Crops, then stretches as Pillow's bicubic filter does, which the model was trained behind.
_PREPROCESSING = """
<ir_version: {ir}, opset_import: ["" : {opset}]>
stretch (uint8[images, height, width, 3] pixels) => (float[images, {side}, {side}, 3] stretched) {{
    stretch_each = Constant <value = int64[3] {{3, {side}, {side}}}> ()
    stretch_count = Shape <end = 1> (pixels)
    stretch_sizes = Concat <axis = 0> (stretch_count, stretch_each)
    stretch_low = Constant <value = float {{0}}> ()
    stretch_high = Constant <value = float {{255}}> ()
    crop_axes = Constant <value = int64[2] {{1, 2}}> ()
    crop_from = Constant <value = double[2] {{{top}, {left}}}> ()
    crop_to = Constant <value = double[2] {{{bottom}, {right}}}> ()
    crop_shape = Shape <start = 1, end = 3> (pixels)
    crop_sides = Cast <to = 11> (crop_shape)
    crop_low = Mul (crop_sides, crop_from)
    crop_high = Mul (crop_sides, crop_to)
    crop_starts = Cast <to = 7> (crop_low)
    crop_cut = Cast <to = 7> (crop_high)
    crop_whole = Cast <to = 11> (crop_cut)
    crop_is_short = Less (crop_whole, crop_high)
    crop_more = Cast <to = 7> (crop_is_short)
    crop_ends = Add (crop_cut, crop_more)
    cropped = Slice (pixels, crop_starts, crop_ends, crop_axes)
    stretch_floats = Cast <to = 1> (cropped)
    stretch_planes = Transpose <perm = [0, 3, 1, 2]> (stretch_floats)
    stretch_resized = Resize <
        mode = "cubic", cubic_coeff_a = -0.5, antialias = 1, exclude_outside = 1
    > (stretch_planes, , , stretch_sizes)
    stretch_rounded = Round (stretch_resized)
    stretch_clipped = Clip (stretch_rounded, stretch_low, stretch_high)
    stretched = Transpose <perm = [0, 2, 3, 1]> (stretch_clipped)
}}
"""


def save_onnx(model: Standalone, class_names: list[str], path: Path) -> None:
    """From `pixels`, RGB bytes of any size, [images, height, width, 3], to `probabilities`."""
    side, region = model.frame.side, model.frame.region
    edges = {name: float(edge) for name, edge in zip(("left", "top", "right", "bottom"), region, strict=True)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (torch.zeros(2, side, side, 3),),
            input_names=["square"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "images"},),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program
    body = program.model_proto
    # Each node would name the source file that it came from, with its path on this machine.
    for part in (body.graph, *body.graph.node, *body.graph.value_info, *body.graph.input, *body.graph.output):
        part.ClearField("metadata_props")
    first = onnx.parser.parse_model(
        _PREPROCESSING.format(ir=body.ir_version, opset=_OPSET, side=side, **edges)
    )
    whole = onnx.compose.merge_models(first, body, [("stretched", "square")], producer_name="fewlabels")
    source_side = math.ceil(side / min(region[2] - region[0], region[3] - region[1]))
    helper.set_model_props(whole, _metadata(class_names) | {"source_side": str(source_side)})
    onnx.save(whole, path, "protobuf")


def save_safetensors(model: Standalone, class_names: list[str], path: Path) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    facts = {
        "blueprint": json.dumps(asdict(model.network.blueprint)),
        "frame": json.dumps(model.frame._asdict()),
    }
    if model.adapter:
        facts["adapter"] = json.dumps(asdict(model.adapter.blueprint))
    save_file(tensors, path, _metadata(class_names) | facts)


def load_standalone(path: str | Path) -> tuple[Standalone, list[str]]:
    """The PyTorch module in an exported safetensors file, and its class names."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("fewlabels_format") != FORMAT:
        raise ValueError(f"{path} is not a model that this release of fewlabels exports")
    tensors = load_file(path)
    network, head, weights = (
        {name.removeprefix(part): tensor for name, tensor in tensors.items() if name.startswith(part)}
        for part in ("network.", "head.", "adapter.")
    )
    blueprint = Blueprint(**json.loads(metadata["blueprint"]))
    frame = Frame(**json.loads(metadata["frame"])) if "frame" in metadata else None
    adapter = build_network(Blueprint(**json.loads(metadata["adapter"])), weights) if weights else None
    return Standalone(build_network(blueprint, network), head, frame, adapter), json.loads(
        metadata["classes"]
    )


def _metadata(class_names: list[str]) -> dict[str, str]:
    return {"fewlabels_format": FORMAT, "classes": json.dumps(class_names)}
