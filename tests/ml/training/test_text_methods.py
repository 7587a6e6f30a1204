"""The methods that train a text network, and the changed copies that they learn from."""

import copy
import json
import math
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load, save

from fewlabels_core.training import methods as listed
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES
from fewlabels_ml.text.encoder import text_encoder
from fewlabels_ml.text.loading import build_text_network, load_text_network, trained_text_encoder
from fewlabels_ml.training import NO_CLASS, Examples, Recipe, Trainer, TrainingFailed
from fewlabels_ml.training.methods import is_on_embeddings
from fewlabels_ml.training.text import TEXT_METHODS
from fewlabels_ml.training.text.back_translation import BackTranslation
from fewlabels_ml.training.text.passages import PASSAGE, excerpts, packed, random_passage, unpacked
from fewlabels_ml.training.text.setfit import share_a_class, share_no_class
from fewlabels_ml.training.text.word_replacement import WordReplacement
from tests.ml.text.models import saved
from tests.texts import FILLERS, TOPICS, sample_texts
from tests.translators import tiny_translator

pytestmark = pytest.mark.slow

TEXTS, NAMES = zip(*sample_texts(120), strict=True)
TRUTH = torch.tensor([list(TOPICS).index(name) for name in NAMES])


def examples_of(texts=TEXTS, labeled=12, several=False):
    classes = torch.eye(3, dtype=torch.int8)[TRUTH] if several else TRUTH.clone()
    classes[labeled:] = NO_CLASS
    return Examples(torch.arange(len(texts)), classes[: len(texts)], texts=packed(texts))


@pytest.fixture(scope="module")
def start(tiny_sentence_encoder):
    network = load_text_network(str(tiny_sentence_encoder), tiny_sentence_encoder)

    def start(method, examples=None, **options):
        recipe = Recipe(method, **{"steps": 30, "batch_size": 12, "learning_rate": 1e-3} | options)
        return Trainer(copy.deepcopy(network), examples or examples_of(), recipe)

    return start


def separation(network):
    """Of the texts that had no label: the mean cosine within classes, less that between them."""
    with torch.no_grad():
        points = network.eval().embed(TEXTS[12:])[:, 0]
    cosines, is_alike = points @ points.T, TRUTH[12:, None] == TRUTH[12:]
    return float(cosines[is_alike].mean() - cosines[~is_alike].mean())


def test_the_server_lists_what_the_trainer_has():
    on_texts = {n for n in listed.TEXT_METHODS if not listed.is_quick(n) and not is_on_embeddings(n)}
    assert on_texts == set(TEXT_METHODS)
    for methods in listed.METHODS_FOR.values():
        for name, about in methods.items():
            assert (about.family, about.trains_adapter) == (listed.FAMILIES[name], is_on_embeddings(name))


@pytest.mark.parametrize("several", [False, True], ids=["one label", "several"])
@pytest.mark.parametrize("method", ["finetune", "setfit", "uda"])
def test_a_method_pulls_the_classes_apart_on_texts_without_a_label(start, method, several):
    trainer = start(method, examples_of(several=several))
    before = separation(copy.deepcopy(trainer.method.network))
    trainer.run()
    assert separation(trainer.finish()) > before + 0.01


def test_the_first_layers_can_stay_frozen(start):
    trainer = start("setfit", steps=2, frozen_share=0.5)
    before = copy.deepcopy(trainer.method.network.state_dict())
    trainer.run()
    changed = [name for name, each in trainer.finish().state_dict().items() if not each.equal(before[name])]
    assert changed and all(name.startswith("body.encoder.layer.1.") for name in changed)


@pytest.mark.parametrize("family", ["distilbert", "gpt2", "t5"])
def test_every_family_of_backbone_trains_and_embeds_as_it_was_stored(family, tmp_path):
    saved(tmp_path, family)
    network = load_text_network(str(tmp_path), tmp_path)
    before = text_encoder(network, "before", "cpu").embed(TEXTS[:4])
    for method in ("masked-language", "uda"):
        recipe = Recipe(method, steps=2, batch_size=4, learning_rate=0.01, frozen_share=0.5)
        (trainer := Trainer(network, examples_of(), recipe)).run()
        stored = load(save({name: each.contiguous() for name, each in trainer.finish().state_dict().items()}))
        network = build_text_network(network.blueprint, stored)
    after = trained_text_encoder(network, family, tmp_path, "cpu").embed(TEXTS[:4])
    exact = text_encoder(network, "exact", "cpu").embed(TEXTS[:4])
    assert abs(after - exact).max() < abs(after - before).max() / 5


def test_a_classifier_starts_from_the_class_means(start):
    method = start("finetune").method
    method.prepare()
    assert (method.guess(TEXTS).argmax(1) == TRUTH).float().mean() > 0.8


def test_a_teacher_s_guesses_stand_in_for_labels(start):
    contrary = replace(examples_of(labeled=0), guesses=torch.eye(3)[(TRUTH + 1) % 3])
    (trainer := start("uda", contrary, steps=10)).run()
    assert (trainer.method.guess(TEXTS).argmax(1) == (TRUTH + 1) % 3).float().mean() > 0.9


def test_masked_language_learns_more_than_the_words_counts_with_no_label(start):
    (trainer := start("masked-language", examples_of(labeled=0), steps=100, batch_size=16)).run()
    losses, chances = [point["masked"] for point in trainer.curve], trainer.method.bias.softmax(0)
    assert sum(losses[-10:]) / 10 < float(torch.special.entr(chances.detach()).sum()) - 0.2


def test_only_a_text_s_own_tokens_are_hidden_and_most_of_those_are_masked(start):
    method = start("masked-language").method
    window = method.windows([TEXTS[0]])[0]
    ids = torch.tensor([[*window, 0, 0]] * 2000)
    shown, is_hidden = method.hidden(ids, (torch.arange(ids.shape[1]) < len(window)).long().expand_as(ids))
    assert not is_hidden[:, [0, -3, -2, -1]].any() and shown[~is_hidden].equal(ids[~is_hidden])
    assert float(is_hidden[:, 1:-3].float().mean()) == pytest.approx(0.15, abs=0.02)
    masked = shown[is_hidden] == method.network.tokenizer.token_to_id("[MASK]")
    assert float(masked.float().mean()) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("method", TEXT_METHODS)
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(start, method):
    examples = examples_of([*TEXTS[:30], " ".join(TEXTS)])
    unbroken, resumed = (start(method, examples, steps=6, threshold=0.4, swa=True) for _ in range(2))
    for _ in range(3):
        unbroken.run(1e-9)
    tensors, facts = unbroken.state()
    resumed.restore({name: each.clone() for name, each in tensors.items()}, json.loads(json.dumps(facts)))
    unbroken.run(), resumed.run()
    assert resumed.curve == unbroken.curve
    torch.testing.assert_close(resumed.finish().state_dict(), unbroken.finish().state_dict(), rtol=0, atol=0)


def test_running_out_of_memory_names_an_option_that_texts_have(start):
    with pytest.raises(TrainingFailed, match=r"Try a smaller backbone\."):
        start("setfit", free_memory=1).run()


def test_pairs_with_several_labels_rest_on_what_is_known():
    classes = torch.tensor([[YES, NO], [YES, YES], [NO, YES], [UNKNOWN, YES], [NO, NO], [NO, NO]])
    assert share_a_class(classes, classes)[0].tolist() == [True, True, False, False, False, False]
    assert share_no_class(classes)[0].tolist() == [False, False, True, False, True, True]
    assert share_no_class(classes)[4].tolist() == [True, True, True, True, False, False]


def test_a_text_s_partner_is_another_of_its_class_or_else_itself(start):
    partners = start("setfit", examples_of(labeled=4)).method.partners(torch.arange(4))
    assert partners.tolist() == [3, 1, 2, 0]


def test_uda_s_consistency_is_the_divergence_from_a_sure_sharpened_guess(start):
    logits, guesses = (
        torch.tensor([[1.0, 0, -1], [0, 2, 0]]),
        torch.tensor([[0.85, 0.1, 0.05], [0.5, 0.3, 0.2]]),
    )
    powers = [chance**2.5 for chance in guesses[0].tolist()]
    pairs = zip((power / sum(powers) for power in powers), logits[0].softmax(0).tolist(), strict=True)
    expected = sum(target * math.log(target / own) for target, own in pairs) / 2
    assert float(start("uda").method.consistency(logits, guesses)) == pytest.approx(expected, rel=1e-4)


def test_half_of_uda_s_pairs_are_paraphrases_if_it_has_them(start):
    given = packed([""] * 100 + [text.upper() for text in TEXTS[100:]])
    plain, changed = start("uda", replace(examples_of(), paraphrases=given)).method.pairs(10)
    assert [copy == text.upper() for text, copy in zip(plain, changed, strict=True)] == [True] * 5 + [
        False
    ] * 5


def test_word_replacement_spares_telling_words_and_all_between_words():
    replace_words = WordReplacement([f"{' '.join(FILLERS[:4])} {text}" for text in TEXTS])
    torch.manual_seed(0)
    copies = [replace_words("The a, today\nagain: oven!") for _ in range(200)]
    assert all(copy.endswith(": oven!") and ", " in copy and "\n" in copy for copy in copies)
    assert 0.25 < sum(not copy.startswith("The ") for copy in copies) / 200 < 0.5


def test_word_replacement_takes_any_script_and_texts_without_words():
    replace_words = WordReplacement(["我的卡", "我的钱", "我的账户", "שלום עולם"])
    assert {replace_words("我的卡")[-1] for _ in range(50)} == {"卡"}
    assert len({replace_words("我的卡") for _ in range(50)}) > 1
    assert replace_words("?!") == "?!" and WordReplacement(["?!"])("a b") == "a b"


def test_passages_of_a_long_text_come_from_all_of_it_in_whole_words():
    words = [f"w{number}x" for number in range(20_000)]
    kept = excerpts(" ".join(words))
    assert len(kept) < 9 * PASSAGE and {words[0], words[-1]} <= set(kept.split()) <= set(words)
    read = {word for _ in range(300) for word in random_passage(kept).split()}
    assert read == set(kept.split()) and excerpts("short") == random_passage("short") == "short"
    assert unpacked(packed(odd := ["", "ÿ\0\U0001f600", ""])) == odd


def test_back_translation_gives_a_text_for_each_and_follows_the_seed(tmp_path):
    models = [str(tiny_translator(tmp_path / "there")), f"{tiny_translator(tmp_path / 'back')}=again:"]
    paraphrase = BackTranslation(models, tmp_path)
    first, again, other = (paraphrase(TEXTS[:3], seed) for seed in (0, 0, 1))
    assert len(first) == 3 and all(first) and first == again != other
    with pytest.raises(EncoderUnavailable, match=r"translation model .* cannot be used"):
        BackTranslation([str(tmp_path)] * 2, tmp_path)
