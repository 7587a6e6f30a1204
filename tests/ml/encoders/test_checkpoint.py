import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from fewlabels_ml.encoders import EncoderUnavailable, load_encoder

MLP_BIAS = "encoder.layer.1.mlp.fc1.bias"


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "copy")


def load(folder):
    return load_encoder(str(folder), folder.parent / "cache", "cpu")


def change_config(folder, **changes):
    config = {**json.loads((folder / "config.json").read_text()), **changes}
    (folder / "config.json").write_text(json.dumps({k: v for k, v in config.items() if v is not None}))


def change_tensor(folder, name, change):
    tensors = {key: tensor.clone() for key, tensor in load_file(folder / "model.safetensors").items()}
    changed = change(tensors.pop(name))
    save_file(tensors if changed is None else {**tensors, name: changed}, folder / "model.safetensors")


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


DAMAGE = {
    "it has no config.json": lambda f: (f / "config.json").unlink(),
    "it has no model.safetensors": lambda f: (f / "model.safetensors").unlink(),
    "config.json is damaged": lambda f: cut_short(f / "config.json"),
    "model.safetensors is damaged": lambda f: cut_short(f / "model.safetensors"),
    "its model type is 'vit'": lambda f: change_config(f, model_type="vit"),
    "its activation is 'relu'": lambda f: change_config(f, hidden_act="relu"),
    "config.json lacks 'hidden_size'": lambda f: change_config(f, hidden_size=None),
    "make no model": lambda f: change_config(f, num_attention_heads=5),
    "the weights do not fit config.json": lambda f: change_config(f, hidden_size=64),
    "lacks the tensor 'encoder.layer.2": lambda f: change_config(f, num_hidden_layers=3),
    "lacks the tensor 'layernorm.bias'": lambda f: change_tensor(f, "layernorm.bias", lambda _: None),
    "a tensor is [5] where [128] belongs": lambda f: change_tensor(f, MLP_BIAS, lambda t: t[:5]),
    "values that are not finite": lambda f: change_tensor(f, MLP_BIAS, lambda t: t * torch.nan),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_folder_is_named_with_the_cause(folder, cause):
    DAMAGE[cause](folder)
    with pytest.raises(EncoderUnavailable) as raised:
        load(folder)
    assert str(folder) in str(raised.value)
    assert cause in str(raised.value)
    assert "Delete" not in str(raised.value)


def test_the_version_follows_the_contents_and_not_the_place(tiny_encoder, folder):
    original = load(tiny_encoder).version
    change_config(folder, transformers_version="0.1")
    assert load(folder).version == original
    change_config(folder, num_attention_heads=4)
    other_heads = load(folder).version
    change_tensor(folder, MLP_BIAS, lambda bias: bias + 1)
    assert len({original, other_heads, load(folder).version}) == 3
