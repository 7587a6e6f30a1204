"""BERT's forward pass as an 8-bit ONNX graph, for processors that the x86 kernels do not serve."""

import numpy as np
from onnx import TensorProto

from fewlabels_ml.encoders.checkpoint import Linear, Norm
from fewlabels_ml.encoders.encoder import Vectors
from fewlabels_ml.encoders.onnx_int8.builder import GraphBuilder
from fewlabels_ml.encoders.onnx_int8.model import open_session
from fewlabels_ml.encoders.onnx_int8.products import project_by_token
from fewlabels_ml.text.bert.engine import in_rectangle
from fewlabels_ml.text.bert.weights import BertWeights
from fewlabels_ml.text.windows import Ids


class OnnxBert:
    """Callable from any number of threads; each call stays on its own."""

    def __init__(self, weights: BertWeights) -> None:
        self._session = open_session(_graph(weights))

    def __call__(self, tokens: Vectors, lengths: Ids) -> tuple[Vectors, Vectors]:
        rectangle, is_token = in_rectangle(tokens, lengths)
        hidden = np.where(is_token, 0, -1e30).astype(np.float32)[:, None, None]
        [rows] = self._session.run(None, {"tokens": rectangle, "hidden": hidden})
        last, inner = rows.reshape(2, *rectangle.shape)[:, is_token]
        return last, inner


def _graph(weights: BertWeights) -> bytes:
    """Every product rounds each token alone, so that no text affects another."""
    op, heads, width = GraphBuilder(), weights.heads, weights.width
    tokens = op.input("tokens", TensorProto.FLOAT, ["windows", "tokens", width])
    hidden = op.input("hidden", TensorProto.FLOAT, ["windows", 1, 1, "tokens"])
    by_head = op("Concat", op("Shape", tokens, end=2), [3 * heads, width // heads], axis=0)

    def normalise(x: str, norm: Norm) -> str:
        return op("LayerNormalization", x, norm.scale, norm.shift, epsilon=weights.epsilon)

    def project(x: str, layer: Linear, after_gelu: bool = False) -> str:
        return project_by_token(op, x, layer, after_gelu)

    x = inner = normalise(op("Reshape", tokens, [-1, width]), weights.blocks[0].attention_norm)
    for layer, (block, norm) in enumerate(zip(weights.blocks, weights.norms_after, strict=True), start=1):
        qkv = op("Transpose", op("Reshape", project(x, block.qkv), by_head), perm=[0, 2, 1, 3])
        query, key, value = op.several(3, "Split", qkv, axis=1, num_outputs=3)
        scores = op("FusedMatMul", query, key, transB=1, alpha=(width // heads) ** -0.5)
        attended = op("MatMul", op("Softmax", op("Add", scores, hidden)), value)
        attended = op("Reshape", op("Transpose", attended, perm=[0, 2, 1, 3]), [-1, width])
        x = normalise(op("Add", x, project(attended, block.attention_out)), block.mlp_norm)
        mixed = project(op("FastGelu", project(x, block.mlp_in)), block.mlp_out, after_gelu=True)
        x = normalise(op("Add", x, mixed), norm)
        inner = x if layer == weights.inner_layer else inner
    return op.serialize(op("Concat", x, inner, axis=0))
