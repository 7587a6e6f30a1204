"""Reading a BERT, RoBERTa or DistilBERT checkpoint into the few arrays that inference needs."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fewlabels_ml.blocks import POOLINGS, layer_at
from fewlabels_ml.encoders.checkpoint import Block, Linear, Norm
from fewlabels_ml.encoders.model_files import read_tensors
from fewlabels_ml.text.model_files import OFFSET_POSITIONS, TextModel
from fewlabels_ml.text.network import TextNetwork

_BERT = (
    *("encoder.layer", "attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    *("transformer.layer", "attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
# By model type: the name of the layers, and of each one's parts in order.
_NAMES = {"distilbert": _DISTILBERT} | dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _BERT)
_WORDS = "embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class BertWeights:
    """A block's norms are those that come before its attention and its MLP, and they change the residual."""

    words: Tensor
    positions: Tensor  # [window, width], with the first token type's vector added
    blocks: tuple[Block, ...]
    final_norm: Norm
    heads: int
    epsilon: float
    pooling: str

    @property
    def width(self) -> int:
        return self.words.shape[1]

    @property
    def inner_layer(self) -> int:
        """Numbered from 1."""
        return layer_at(POOLINGS["mean"].depth, len(self.blocks))

    @property
    def norms_after(self) -> list[Norm]:
        """By block: the one that ends it."""
        return [*(block.attention_norm for block in self.blocks[1:]), self.final_norm]


def is_plain_bert(model: TextModel | TextNetwork) -> bool:
    own, config = model.blueprint.config, model.blueprint.config["model"]
    return (
        config.get("model_type") in _NAMES
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and own["pooling"] in ("mean", "cls")
        and not own["dense"]
    )


def read_bert(model: TextModel | TextNetwork) -> BertWeights:
    config = model.blueprint.config["model"]
    stored = read_tensors(model.folder) if isinstance(model, TextModel) else model.state_dict()
    # A checkpoint with a task's head has a prefix, and an old one calls a norm's parts gamma and beta.
    prefix = next((name.removesuffix(_WORDS) for name in stored if name.endswith(_WORDS)), "")
    tensors = {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in stored.items()
    }

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return tensors[f"{name}.weight"].float(), tensors[f"{name}.bias"].float()

    (layers, *names), blocks = _NAMES[config["model_type"]], []
    norm = Norm(*pair("embeddings.LayerNorm"))
    for index in range(config.get("num_hidden_layers") or config["n_layers"]):
        query, key, value, out, middle, up, down, last = (pair(f"{layers}.{index}.{name}") for name in names)
        qkv = Linear(*map(torch.cat, zip(query, key, value, strict=True)))
        blocks.append(Block(norm, qkv, Linear(*out), Norm(*middle), Linear(*up), Linear(*down)))
        norm = Norm(*last)
    first = config.get("pad_token_id", 1) + 1 if config["model_type"] in OFFSET_POSITIONS else 0
    positions = tensors["embeddings.position_embeddings.weight"][first:][: model.blueprint.side].float()
    if (types := tensors.get("embeddings.token_type_embeddings.weight")) is not None:
        positions = positions + types[0]
    heads, epsilon = (
        config.get("num_attention_heads") or config["n_heads"],
        config.get("layer_norm_eps", 1e-12),
    )
    # Copied: an encoder stays loaded for days, and must not change if its file does.
    words, pooling = tensors[_WORDS].to(torch.float32, copy=True), model.blueprint.config["pooling"]
    return BertWeights(words, positions, tuple(blocks), norm, heads, epsilon, pooling)
