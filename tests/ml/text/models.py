"""Tiny random text models of each family, saved as transformers and sentence-transformers save them."""

import json

import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModel

from tests.texts import WINDOW, tiny_tokenizer

# Wide enough for every engine.
WIDTH = 128
BERT = {"hidden_size": WIDTH, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 256}
BERT |= {"max_position_embeddings": WINDOW}
FAMILIES = {
    "bert": BERT,
    "roberta": BERT | {"max_position_embeddings": WINDOW + 2},
    "distilbert": {
        "dim": WIDTH,
        "n_layers": 3,
        "n_heads": 2,
        "hidden_dim": 256,
        "max_position_embeddings": WINDOW,
    },
    "gpt2": {"n_embd": 32, "n_layer": 3, "n_head": 2, "n_positions": WINDOW, "bos_token_id": 2},
    "t5": {"d_model": 32, "num_layers": 3, "num_heads": 2, "d_kv": 16, "d_ff": 32, "n_positions": WINDOW},
}
ODD_TEXTS = ["", " \n", "😀😀", "你好世界", "שלום עולם", "مرحبا بالعالم", "[SEP] [PAD]", "x" * 500]


def saved(folder, kind):
    """Returns the model. GPT-2's tokenizer adds no special token, as the real one."""
    tokenizer = tiny_tokenizer()
    if kind == "gpt2":
        tokenizer.post_processor = None
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=tokenizer.get_vocab_size(), **FAMILIES[kind])
    model = AutoModel.from_config(config).eval()
    with torch.no_grad():  # or attention is even, and every norm and bias is like any other
        for parameter in model.parameters():
            parameter.add_(0.06 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model


def as_sentence_model(folder, pooling, window=None, dense=None):
    """`dense` is a linear layer, which a tanh follows."""
    paths = {"Transformer": "", "Pooling": "1_Pooling"} | ({"Dense": "2_Dense"} if dense else {})
    modules = [{"type": f"sentence_transformers.models.{kind}", "path": path} for kind, path in paths.items()]
    files = {"modules.json": modules, "1_Pooling/config.json": pooling}
    files["sentence_bert_config.json"] = {"max_seq_length": window}
    if dense:
        shape = {"in_features": dense.in_features, "out_features": dense.out_features, "bias": True}
        files["2_Dense/config.json"] = shape | {"activation_function": "torch.nn.modules.activation.Tanh"}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    if dense:
        save_file(dense.state_dict(prefix="linear."), folder / "2_Dense" / "model.safetensors")
