"""BERT's forward pass in fp32, which the other engines must agree with."""

import torch
from torch import Tensor
from torch.nn import functional

from fewlabels_ml.encoders.checkpoint import Norm
from fewlabels_ml.encoders.encoder import Vectors
from fewlabels_ml.text.bert.engine import in_rectangle
from fewlabels_ml.text.bert.weights import BertWeights
from fewlabels_ml.text.windows import Ids


@torch.inference_mode()
def reference_forward(weights: BertWeights, tokens: Vectors, lengths: Ids) -> tuple[Vectors, Vectors]:
    def normalise(x: Tensor, norm: Norm) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], norm.scale, norm.shift, weights.epsilon)

    x, is_token = map(torch.from_numpy, in_rectangle(tokens, lengths))
    x = inner = normalise(x, weights.blocks[0].attention_norm)
    for layer, (block, norm) in enumerate(zip(weights.blocks, weights.norms_after, strict=True), start=1):
        query, key, value = block.qkv(x).unflatten(2, (3, weights.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, is_token[:, None, None])
        x = normalise(x + block.attention_out(attended.transpose(1, 2).flatten(2)), block.mlp_norm)
        x = normalise(x + block.mlp_out(functional.gelu(block.mlp_in(x))), norm)
        inner = x if layer == weights.inner_layer else inner
    return x[is_token].numpy(), inner[is_token].numpy()
