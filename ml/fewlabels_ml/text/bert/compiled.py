"""BERT's forward pass as a compiled sequence of the x86 kernels.

The windows lie end to end with no padding, and each token is rounded alone, so none affects another.
"""

import numpy as np

from fewlabels_ml.encoders.checkpoint import Block
from fewlabels_ml.encoders.encoder import Vectors
from fewlabels_ml.encoders.x86 import attention, rows
from fewlabels_ml.encoders.x86.formats import round_up
from fewlabels_ml.encoders.x86.instructions import InstructionSet
from fewlabels_ml.encoders.x86.transformer import GELU_ZERO, CompiledTransformer
from fewlabels_ml.encoders.x86.vectors import Index
from fewlabels_ml.text.bert.engine import BATCH_TOKENS
from fewlabels_ml.text.bert.weights import BertWeights
from fewlabels_ml.text.windows import Ids


class CompiledBert(CompiledTransformer):
    def __init__(self, weights: BertWeights, isa: InstructionSet, wide: bool = False) -> None:
        """`wide` multiplies in 16 bits, at half the speed: for a model whose outliers need them."""
        self._width, self._heads, self._epsilon = weights.width, weights.heads, weights.epsilon
        self._keys, self._wide = round_up(len(weights.positions), isa.tile_columns), wide
        # The last window's tiles of queries and keys reach beyond its end.
        most = max(BATCH_TOKENS, self._keys) + isa.tile_columns
        sizes = {
            # The rows and the windows, then each window's first row, its length, and its place in the mask.
            "plan": 8 * 3 * most,
            "tokens": 4 * most * self._width,
            "inner": 4 * most * self._width,
            "qkv": 6 * most * self._width,
            "attention": attention.scratch_bytes(self._keys, self._width // self._heads, isa),
        }
        super().__init__(isa, most, max(weights.blocks[0].mlp_in.weight.shape), sizes)
        self._mask = self._constant(attention.key_mask(self._keys, 2 * self._keys))
        self._emit(weights)
        self._forward = self._program.compile()

    def __call__(self, tokens: Vectors, lengths: Ids) -> tuple[Vectors, Vectors]:
        """The results are valid until this thread's next call."""
        plan, count = self._view("plan", np.int64, 3), len(tokens)
        plan[0, :2] = round_up(count, self._program.isa.tile_rows), len(lengths)
        plan[1 : len(lengths) + 1] = np.stack([lengths.cumsum() - lengths, lengths, self._keys - lengths], 1)
        last, inner = (self._view(name, np.float32, self._width)[:count] for name in ("tokens", "inner"))
        last[:] = tokens
        self._forward(self._memory.ctypes.data)
        return last, inner

    def _emit(self, weights: BertWeights) -> None:
        count, wide = self._buffer("plan").load_index(), self._wide
        self._normalise(weights.blocks[0].attention_norm, self._epsilon, count, "tokens")
        for layer, (block, norm) in enumerate(zip(weights.blocks, weights.norms_after, strict=True), start=1):
            self._attend(block, count)
            self._project(block.attention_out, count, wide, "add", "tokens")
            self._normalise(block.mlp_norm, self._epsilon, count, "tokens")
            self._project(block.mlp_in, count, wide, "gelu", "floats", origin="tokens")
            self._project(block.mlp_out, count, wide, "add", "tokens", GELU_ZERO)
            self._normalise(norm, self._epsilon, count, "tokens")
            if layer == weights.inner_layer:
                source, target = self._buffer("tokens"), self._buffer("inner")
                rows.copy(self._program, source, target, floats=count * self._width)

    def _attend(self, block: Block, count: Index) -> None:
        """From `tokens` to `floats`. What a window writes beyond its end, the next one overwrites."""
        code, plan = self._program, self._buffer("plan")
        integer = attention.to_integers(block, self._heads)
        self._project(integer.qkv, count, self._wide, "int16", "qkv", origin="tokens")
        with code.loop((plan + 8).load_index()) as window:
            first, length, masked = ((plan + (window * 3 + (3 + at)) * 8).load_index() for at in range(3))
            attention.attention(
                code,
                self._buffer("qkv") + first * (6 * self._width),
                self._constant(integer.score_steps),
                self._constant(integer.value_steps),
                self._mask + masked * 4,
                self._buffer("attention"),
                self._buffer("floats") + first * (4 * self._width),
                queries=length + (code.isa.tile_rows - 1),
                tokens=length,
                most_keys=self._keys,
                width=self._width,
                heads=self._heads,
            )
