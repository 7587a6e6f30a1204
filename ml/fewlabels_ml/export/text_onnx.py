"""A text model as one ONNX graph, which cuts the windows itself and reads one at a time."""

import json

import onnx
import torch
from onnx import compose
from torch import Tensor, nn

from fewlabels_ml.export.recurrent import for_any_length
from fewlabels_ml.export.standalone import TextStandalone
from fewlabels_ml.export.tracing import OPSET, traced
from fewlabels_ml.text.network import TextNetwork
from fewlabels_ml.text.windows import special_ends

# As `cut_windows` and `TextNetwork.embed` do it. The network's nodes join the loop's body.
_WINDOWS = """
<ir_version: {ir}, opset_import: ["" : {opset}]>
{name}_reading (int64[{name}_tokens] {name}) => (float[1, {blocks}, {width}] {name}_embedding) {{
    {name}_one = Constant <value = int64[1] {{1}}> ()
    {name}_room = Constant <value = int64[1] {{{room}}}> ()
    {name}_slack = Sub ({name}_room, {name}_one)
    {name}_length = Shape ({name})
    {name}_padded = Add ({name}_length, {name}_slack)
    {name}_filled = Div ({name}_padded, {name}_room)
    {name}_count = Max ({name}_filled, {name}_one)
    {name}_turns = Squeeze ({name}_count)
    {name}_shape = Constant <value = int64[3] {{1, {blocks}, {width}}}> ()
    {name}_zeros = ConstantOfShape ({name}_shape)
    {name}_sum = Loop ({name}_turns, , {name}_zeros) <body = {name}_window (
        int64 {name}_turn, bool {name}_went_on, float[1, {blocks}, {width}] {name}_so_far
    ) => (bool {name}_goes_on, float[1, {blocks}, {width}] {name}_with_this) {{
        {name}_from = Mul ({name}_turn, {name}_length)
        {name}_to = Add ({name}_from, {name}_length)
        {name}_start = Div ({name}_from, {name}_count)
        {name}_stop = Div ({name}_to, {name}_count)
        {name}_own = Slice ({name}, {name}_start, {name}_stop)
        {name}_before = Constant <value = int64[{before_count}] {{{before}}}> ()
        {name}_after = Constant <value = int64[{after_count}] {{{after}}}> ()
        {name}_whole = Concat <axis = 0> ({name}_before, {name}_own, {name}_after)
        {name}_first = Constant <value = int64[1] {{0}}> ()
        {name}_network_ids = Unsqueeze ({name}_whole, {name}_first)
        {name}_goes_on = Identity ({name}_went_on)
        {name}_with_this = Add ({name}_so_far, {name}_network_vectors)
    }}>
    {name}_embedding = LpNormalization <axis = 2> ({name}_sum)
}}
"""
_TRACED_TOKENS = 7


class _OneWindow(nn.Module):
    def __init__(self, network: TextNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, given: list[Tensor]) -> Tensor:
        vectors: Tensor = self.network(given[0], torch.ones_like(given[0]))
        return vectors


class _FromEmbeddings(nn.Module):
    def __init__(self, model: TextStandalone) -> None:
        super().__init__()
        self.model = model

    def forward(self, embeddings: list[Tensor]) -> tuple[Tensor, Tensor]:
        return self.model.judge_embedded(embeddings)


def text_graph(model: TextStandalone) -> tuple[onnx.ModelProto, dict[str, str]]:
    """With its metadata. It has an input for each encoder: one text's token ids, without special tokens."""
    embeddings = {
        f"{name}_embedding": torch.zeros(1, len(each.blocks), each.width)
        for name, each in model.encoders.items()
    }
    whole = traced(_FromEmbeddings(model), embeddings, ["probabilities", "outcome"], {})
    graph, head_nodes = whole.graph, list(whole.graph.node)
    graph.ClearField("node")
    graph.ClearField("input")
    for name, network in model.encoders.items():
        reading = _reading(name, network)
        graph.input.extend(reading.input)
        graph.node.extend(reading.node)
        graph.initializer.extend(reading.initializer)
    graph.node.extend(head_nodes)
    whole.producer_name = "fewlabels"
    tokenizers = {name: each.tokenizer.to_str() for name, each in model.encoders.items()}
    return whole, {"tokenizers": json.dumps(tokenizers)}


def _reading(name: str, network: TextNetwork) -> onnx.GraphProto:
    ids = torch.zeros(1, _TRACED_TOKENS, dtype=torch.int64)
    window = traced(_OneWindow(for_any_length(network)), {"ids": ids}, ["vectors"], {1: "tokens"})
    inner = compose.add_prefix_graph(window.graph, f"{name}_network_", inplace=True)
    before, after = special_ends(network.tokenizer)
    source = _WINDOWS.format(
        ir=window.ir_version,
        opset=OPSET,
        name=name,
        blocks=len(network.blocks),
        width=network.width,
        room=network.blueprint.side - len(before) - len(after),
        before=", ".join(map(str, before)),
        before_count=len(before),
        after=", ".join(map(str, after)),
        after_count=len(after),
    )
    reading = onnx.parser.parse_model(source).graph
    [body] = (node.attribute[0].g for node in reading.node if node.op_type == "Loop")
    adding = body.node.pop()
    body.node.extend([*inner.node, adding])
    reading.initializer.extend(inner.initializer)
    return reading
