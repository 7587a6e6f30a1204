"""DINOv2's forward pass for one image, as an ONNX graph with 8-bit matrix products."""

from onnx import TensorProto

from fewlabels_ml.encoders.checkpoint import Block, Linear, Norm, Weights
from fewlabels_ml.encoders.onnx_int8 import products
from fewlabels_ml.encoders.onnx_int8.builder import GraphBuilder


def build_graph(weights: Weights) -> bytes:
    """From `pixels` [side, side, 3] to rows: the class token, then each read layer's patch tokens."""
    return _Dinov2Graph(weights).build()


class _Dinov2Graph:
    def __init__(self, weights: Weights) -> None:
        self.op = GraphBuilder()
        self.weights = weights
        self.shape = weights.architecture

    def build(self) -> bytes:
        op, shape, lead = self.op, self.shape, len(self.weights.lead_tokens)
        tokens, read = self.first_tokens(), []
        for depth, block in enumerate(self.weights.blocks, start=1):
            exact = shape.needs_high_precision(depth)
            tokens = self.attend(tokens, block, exact, class_token_only=shape.needs_no_patches(depth))
            tokens = self.transform(tokens, block, exact)
            if depth in shape.read_layers.values():
                read.append(op.rows(tokens, lead, lead + shape.grid**2))
        summary = self.normalise(op.rows(tokens, 0, 1), self.weights.final_norm)
        return op.serialize(op("Concat", summary, *read, axis=0))

    def first_tokens(self) -> str:
        op, weights, grid, size = self.op, self.weights, self.shape.grid, self.shape.patch_size
        pixels = op.input("pixels", TensorProto.UINT8, [grid * size, grid * size, 3])
        patches = op("Transpose", op("Reshape", pixels, [grid, size, grid, size * 3]), perm=[0, 2, 1, 3])
        patches = op("Sub", op("Cast", op("Reshape", patches, [grid**2, -1]), to=TensorProto.FLOAT), 128.0)
        tokens = op("Gemm", patches, weights.patch.weight.T, weights.positions + weights.patch.bias)
        return op("Concat", weights.lead_tokens, tokens, axis=0)

    def attend(self, tokens: str, block: Block, exact: bool, class_token_only: bool) -> str:
        op, heads, width = self.op, self.shape.heads, self.shape.width
        qkv = self.project(self.normalise(tokens, block.attention_norm), block.qkv)
        by_head = op("Transpose", op("Reshape", qkv, [-1, 3 * heads, width // heads]), perm=[1, 0, 2])
        query, key, value = op.several(3, "Split", by_head, num_outputs=3)
        if class_token_only:
            tokens, query = op.rows(tokens, 0, 1), op.rows(query, 0, 1, axis=1)
        attention = op("Softmax", op("FusedMatMul", query, key, transB=1, alpha=(width // heads) ** -0.5))
        attended = op("Reshape", op("Transpose", op("MatMul", attention, value), perm=[1, 0, 2]), [-1, width])
        project = self.project_exactly if exact else self.project
        return op("Add", tokens, project(attended, block.attention_out))

    def transform(self, tokens: str, block: Block, exact: bool) -> str:
        op, x = self.op, self.normalise(tokens, block.mlp_norm)
        hidden = self.project_exactly(x, block.mlp_in) if exact else self.project(x, block.mlp_in)
        if self.shape.swiglu:
            gate, signal = op.several(2, "Split", hidden, axis=1, num_outputs=2)
            hidden = op("Mul", op("Mul", gate, op("Sigmoid", gate)), signal)
        else:
            hidden = op("FastGelu", hidden)
        project = self.project_exactly if exact else self.project_by_token
        return op("Add", tokens, project(hidden, block.mlp_out))

    def project(self, x: str, layer: Linear) -> str:
        return products.project(self.op, x, layer)

    def project_by_token(self, hidden: str, layer: Linear) -> str:
        return products.project_by_token(self.op, hidden, layer, after_gelu=not self.shape.swiglu)

    def project_exactly(self, x: str, layer: Linear) -> str:
        return self.op("Gemm", x, layer.weight.T, layer.bias)

    def normalise(self, x: str, norm: Norm) -> str:
        return self.op("LayerNormalization", x, norm.scale, norm.shift, epsilon=self.shape.epsilon)
