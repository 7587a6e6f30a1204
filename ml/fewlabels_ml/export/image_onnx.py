"""An image model as one ONNX graph, which crops and scales the picture itself."""

import math

import onnx
import torch
from torch import Tensor, nn

from fewlabels_ml.export.standalone import Frame, Standalone
from fewlabels_ml.export.tracing import OPSET, traced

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


def image_graph(model: Standalone) -> tuple[onnx.ModelProto, dict[str, str]]:
    """With its metadata. Its input `pixels` is RGB bytes of any size, [images, height, width, 3]."""
    frames = {f"stretched{index}": each.frame for index, each in enumerate(model.encoders.values())}
    links = [(name, f"square{index}") for index, name in enumerate(frames)]
    squares = {square: torch.zeros(2, frames[name].side, frames[name].side, 3) for name, square in links}
    body = traced(_FromSquares(model), squares, ["probabilities", "outcome"], {0: "images"})
    first = _FIRST_STEPS.format(
        ir=body.ir_version,
        opset=OPSET,
        outputs=", ".join(
            f"float[images, {each.side}, {each.side}, 3] {name}" for name, each in frames.items()
        ),
        stretches="".join(_stretch(name, frame) for name, frame in frames.items()),
    )
    whole = onnx.compose.merge_models(onnx.parser.parse_model(first), body, links, producer_name="fewlabels")
    return whole, {"source_side": str(max(map(_source_side, frames.values())))}


def _stretch(name: str, frame: Frame) -> str:
    left, top, right, bottom = map(float, frame.region)
    return _STRETCH.format(name=name, side=frame.side, left=left, top=top, right=right, bottom=bottom)


def _source_side(frame: Frame) -> int:
    left, top, right, bottom = frame.region
    return math.ceil(frame.side / min(right - left, bottom - top))
