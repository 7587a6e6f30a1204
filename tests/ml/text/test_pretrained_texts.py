"""Pretrained text models give what their own libraries give, and bad folders say what is wrong."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

from fewlabels.local.encoders import download
from fewlabels_core.settings import Settings
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.text import encoder as encoder_module
from fewlabels_ml.text.loading import load_text_encoder, load_text_network
from fewlabels_ml.text.windows import by_length, cut_windows
from fewlabels_ml.text.zero_shot import zero_shot
from tests.ml.encoders.models import cosine
from tests.ml.text.models import FAMILIES, WIDTH, as_sentence_model, saved
from tests.requirements import require_text_model
from tests.texts import WINDOW, sample_texts, tiny_tokenizer

TEXT, LONGER = "rain and wind today", "the keeper was very good with this new penalty again today"
POOLINGS = {
    "pooling_mode_cls_token": lambda states: states[0],
    "pooling_mode_max_tokens": lambda states: states.amax(0),
    "pooling_mode_mean_tokens": lambda states: states.mean(0),
    "pooling_mode_mean_sqrt_len_tokens": lambda states: states.sum(0) / len(states) ** 0.5,
    "pooling_mode_weightedmean_tokens": lambda states: torch.arange(1.0, len(states) + 1) @ states,
    "pooling_mode_lasttoken": lambda states: states[-1],
}


@torch.no_grad()
def states_of(model, ids):
    reader = model.encoder if model.config.is_encoder_decoder else model
    output = reader(input_ids=torch.tensor([ids]), output_hidden_states=True)
    return output.last_hidden_state[0], output.hidden_states[2][0]


def embedded(folder, texts=(TEXT, LONGER)):
    return load_text_encoder(str(folder), folder, "cpu", "torch-fp32").embed(texts)


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_blocks_are_the_means_of_the_last_layer_and_an_inner_one(kind, tmp_path):
    ids = tiny_tokenizer().encode(TEXT).ids
    last, inner = states_of(saved(tmp_path, kind), ids[:-1] if kind == "gpt2" else ids)
    wanted = normalize(torch.stack([last.mean(0), normalize(inner).mean(0)]))
    np.testing.assert_allclose(embedded(tmp_path)[0], wanted, atol=0.001)
    assert load_text_network(str(tmp_path), tmp_path).blueprint.side == WINDOW


@pytest.mark.parametrize("flag", POOLINGS)
def test_a_sentence_model_keeps_its_own_pooling(flag, tmp_path):
    last, _ = states_of(saved(tmp_path, "bert"), tiny_tokenizer().encode(TEXT).ids)
    as_sentence_model(tmp_path, dict.fromkeys(POOLINGS, False) | {flag: True})
    np.testing.assert_allclose(embedded(tmp_path)[0, 0], normalize(POOLINGS[flag](last), dim=0), atol=0.001)


def test_a_sentence_model_keeps_its_own_window_and_dense_layer(tmp_path):
    model, dense = saved(tmp_path, "bert"), torch.nn.Linear(WIDTH, 24)
    as_sentence_model(tmp_path, {"pooling_mode": "cls"}, window=6, dense=dense)
    halves = [states_of(model, tiny_tokenizer().encode(half).ids)[0][0] for half in (TEXT, "a goal for the")]
    wanted = normalize(normalize(dense(torch.stack(halves)).tanh()).sum(0, keepdim=True)).detach()
    np.testing.assert_allclose(embedded(tmp_path, [f"{TEXT} a goal for the"])[0], wanted, atol=0.001)


def test_an_old_checkpoint_with_a_task_s_head_and_only_a_vocabulary_gives_the_same(tmp_path):
    saved(tmp_path, "bert")
    before, weights = embedded(tmp_path), load_file(tmp_path / "model.safetensors")
    old = {
        f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): each.clone()
        for name, each in weights.items()
    }
    save_file(old | {"cls.predictions.bias": torch.zeros(3)}, tmp_path / "model.safetensors")
    vocabulary = tiny_tokenizer().get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    (tmp_path / "tokenizer.json").unlink()
    np.testing.assert_array_equal(embedded(tmp_path), before)
    assert (
        cosine(load_text_network(str(tmp_path), tmp_path).embed([TEXT]).detach().numpy(), before[:1]).min()
        > 0.9999
    )


def test_windows_hold_every_token_once_and_are_of_even_length():
    tokenizer, texts = tiny_tokenizer(), ["", "rain goal soup " * 67, TEXT]
    windows, owners = cut_windows(tokenizer, texts, 52)
    assert owners.tolist() == [0, 1, 1, 1, 1, 1, 2]
    assert all((window[0], window[-1]) == (2, 3) for window in windows)
    assert [token for window in windows[1:6] for token in window[1:-1]] == tokenizer.encode(texts[1]).ids[
        1:-1
    ]
    assert {len(window) for window in windows[1:6]} == {42, 43}
    assert list(map(len, by_length(windows, 90))) == [2, 2, 2, 1]


def test_the_longest_texts_reach_the_model_a_few_windows_at_a_time(
    tiny_sentence_encoder, tmp_path, monkeypatch
):
    network, sizes = load_text_network(str(tiny_sentence_encoder), tmp_path), []
    network.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
    monkeypatch.setattr(encoder_module, "_CHARACTERS_AT_ONCE", 1000)
    vectors = encoder_module.text_encoder(network, "any", "cpu").embed([TEXT, "forecast, " * 20_000, TEXT])
    assert max(sizes) <= 1024 and sum(sizes) > 40_000
    assert np.isfinite(vectors).all() and cosine(vectors[:1], vectors[2:]).min() > 0.9999


def test_when_memory_runs_out_the_batches_shrink(tiny_sentence_encoder, tmp_path):
    def run_out(_, inputs):
        if inputs[0].numel() > 100:
            raise torch.OutOfMemoryError

    network, texts = load_text_network(str(tiny_sentence_encoder), tmp_path), [TEXT] * 100
    wanted = network.embed(texts).detach().numpy()
    network.register_forward_pre_hook(run_out)
    assert cosine(encoder_module.text_encoder(network, "any", "cpu").embed(texts), wanted).min() > 0.9999


def test_the_version_follows_the_contents_and_not_the_place(tiny_sentence_encoder, tmp_path):
    def version(folder):
        return load_text_encoder(str(folder), tmp_path, "cpu").version

    copy = shutil.copytree(tiny_sentence_encoder, tmp_path / "copy")
    assert version(copy) == version(tiny_sentence_encoder)
    as_sentence_model(copy, {"pooling_mode": "cls"})
    assert version(copy) != version(tiny_sentence_encoder)


@pytest.mark.parametrize("load", [load_text_encoder, load_text_network])
@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("tokenizer.json", None, "it has no tokenizer.json"),
        ("tokenizer.json", "{", "its tokenizer is damaged"),
        ("model.safetensors", None, "it has no model.safetensors"),
        ("model.safetensors", "damaged", "damaged"),
        ("config.json", "{", "config.json is damaged"),
        ("config.json", {"num_hidden_layers": 3}, "it lacks .*encoder.layer.2"),
        ("config.json", {"model_type": "own", "auto_map": {"AutoModel": "own.Model"}}, "model type is 'own'"),
        ("modules.json", '[{"type": "own.Router", "path": ""}]', "module Router is not supported"),
    ],
)
def test_a_bad_folder_names_its_cause(load, file, content, cause, tiny_sentence_encoder, tmp_path):
    path = shutil.copytree(tiny_sentence_encoder, tmp_path / "model") / file
    if content is None:
        path.unlink()
    else:
        path.write_text(
            content if isinstance(content, str) else json.dumps(json.loads(path.read_text()) | content)
        )
    with pytest.raises(EncoderUnavailable, match=cause):
        load(str(path.parent), tmp_path)


def test_the_real_sentence_encoder_agrees_with_transformers_and_reads_class_names():
    from transformers import AutoModel, AutoTokenizer

    folder = require_text_model(Settings().sentence_encoder)
    encoder = load_text_encoder(str(folder), Settings().cache_dir, "cpu")
    texts, classes = zip(*sample_texts(30), strict=True)
    model, ids = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)(list(texts[:6]))
    wanted = np.stack([states_of(model, each)[0].mean(0) for each in ids.input_ids])
    assert encoder.engine != "torch-fp32"
    assert cosine(encoder.embed(texts[:6])[:, 0], wanted).min() > 0.99
    names = {"weather": "weather_report", "cooking": "Food/Cooking", "football": "FootballNews"}
    guesses, confidences = zero_shot(encoder, list(names.values()), encoder.embed(texts))
    assert [list(names)[guess] for guess in guesses] == list(classes) and confidences.min() > 0.5


def test_the_sentence_encoder_is_carried_to_a_machine_without_a_network(tmp_path, monkeypatch):
    name = Settings().sentence_encoder
    folder = require_text_model(name)
    monkeypatch.setenv("FEWLABELS_ENCODER", name)
    monkeypatch.setenv("FEWLABELS_BACKBONES", name)
    download(tmp_path)
    [carried] = (tmp_path / "encoders").iterdir()
    here, there = (load_text_encoder(str(each), tmp_path, "cpu", "torch-fp32") for each in (folder, carried))
    assert there.version == here.version and (carried / "1_Pooling" / "config.json").is_file()
