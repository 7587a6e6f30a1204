"""DINOv2's forward pass for one image, as a compiled sequence of the kernels."""

import numpy as np
import torch

from fewlabels_ml.encoders.checkpoint import Block, Weights
from fewlabels_ml.encoders.encoder import Pixels, Vectors
from fewlabels_ml.encoders.x86 import attention, rows
from fewlabels_ml.encoders.x86.formats import pack_wide, round_up
from fewlabels_ml.encoders.x86.instructions import InstructionSet
from fewlabels_ml.encoders.x86.matmul import linear
from fewlabels_ml.encoders.x86.transformer import GELU_ZERO, CompiledTransformer


class CompiledModel(CompiledTransformer):
    def __init__(self, weights: Weights, isa: InstructionSet) -> None:
        self._shape = shape = weights.architecture
        self._lead = len(weights.lead_tokens)
        self._tokens = self._lead + shape.grid**2
        self._rows = round_up(self._tokens, isa.tile_rows)
        self._keys = round_up(self._tokens, isa.tile_columns)
        self._patch_inputs = round_up(3 * shape.patch_size**2, 2)
        widest = max(shape.width, len(weights.blocks[0].mlp_in.bias))
        sizes = {
            "patches": 2 * self._rows * self._patch_inputs,
            "tokens": 4 * self._rows * shape.width,
            **{f"layer {layer}": 4 * self._rows * shape.width for layer in shape.read_layers.values()},
            "qkv": 6 * max(self._rows, self._keys) * shape.width,
            "attention": attention.scratch_bytes(self._keys, shape.width // shape.heads, isa),
        }
        super().__init__(isa, self._rows, widest, sizes)
        self._emit(weights)
        self._forward = self._program.compile()

    def __call__(self, image: Pixels) -> Vectors:
        grid, size, width = self._shape.grid, self._shape.patch_size, self._shape.width
        patch_rows = slice(self._lead, self._tokens)
        patches = image.reshape(grid, size, grid, size * 3).swapaxes(1, 2).reshape(grid**2, -1)
        centred = self._view("patches", np.int16, self._patch_inputs)[patch_rows, : patches.shape[1]]
        np.subtract(patches, 128, out=centred, dtype=np.int16)
        self._forward(self._memory.ctypes.data)
        layers = self._shape.read_layers.values()
        tokens = {layer: self._view(f"layer {layer}", np.float32, width)[patch_rows] for layer in layers}
        return self._shape.blocks_of(self._view("floats", np.float32, width)[0], tokens)

    def _emit(self, weights: Weights) -> None:
        code, shape, floats = self._program, self._shape, self._rows * self._shape.width
        start = torch.zeros(self._rows, shape.width)
        start[: self._tokens] = torch.cat([weights.lead_tokens - weights.patch.bias, weights.positions])
        rows.copy(code, self._constant(start), self._buffer("tokens"), floats=floats)
        linear(
            code,
            *(self._buffer("patches"), self._constant(torch.ones(self._rows))),
            *self._packed(pack_wide(weights.patch, code.isa)),
            self._buffer("tokens"),
            rows=self._rows,
            inputs=self._patch_inputs,
            outputs=shape.width,
            wide=True,
            finish="add",
        )
        for depth, block in enumerate(weights.blocks, start=1):
            count = code.isa.tile_rows if shape.needs_no_patches(depth) else self._rows
            self._emit_block(block, count, wide=shape.needs_high_precision(depth))
            if depth in shape.read_layers.values():
                rows.copy(code, self._buffer("tokens"), self._buffer(f"layer {depth}"), floats=floats)
        self._normalise(weights.final_norm, shape.epsilon, 1)

    def _emit_block(self, block: Block, count: int, wide: bool) -> None:
        """Updates the first `count` tokens. Queries, keys and values do as well without wide inputs."""
        integer = attention.to_integers(block, self._shape.heads)
        self._normalise(block.attention_norm, self._shape.epsilon, self._rows)
        self._project(integer.qkv, self._rows, False, "int16", "qkv")
        attention.attention(
            self._program,
            self._buffer("qkv"),
            self._constant(integer.score_steps),
            self._constant(integer.value_steps),
            self._constant(attention.key_mask(self._tokens, self._keys)),
            self._buffer("attention"),
            self._buffer("floats"),
            queries=count,
            tokens=self._tokens,
            most_keys=self._keys,
            width=self._shape.width,
            heads=self._shape.heads,
        )
        self._project(block.attention_out, count, wide, "add", "tokens")
        self._normalise(block.mlp_norm, self._shape.epsilon, count)
        self._project(block.mlp_in, count, wide, "gelu", "floats")
        self._project(block.mlp_out, count, wide, "add", "tokens", GELU_ZERO)
