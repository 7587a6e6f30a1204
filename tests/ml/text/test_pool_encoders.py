"""Encoders that are fitted on a pool: each against its definition, and what all of them learn."""

from collections import Counter

import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_ml.text.encoder import text_encoder
from fewlabels_ml.text.from_pool import FITS, corpus, elmo, fit_on_pool, glove
from tests.ml.text.models import ODD_TEXTS
from tests.texts import FILLERS, TOPICS, sample_texts

TEXTS = [text for text, _ in sample_texts(150)]
# Two characters for each word.
WORDS = [*FILLERS, *(word for own in TOPICS.values() for word in own)]
CHINESE = {word: chr(0x4E00 + 2 * at) + chr(0x4E01 + 2 * at) for at, word in enumerate(WORDS)}


def vectors_of(name, pool, texts=None, seed=0):
    encoder = text_encoder(fit_on_pool(name, pool, seed), name, "cpu")
    return encoder.embed(pool if texts is None else texts)[:, 0].astype(np.float32)


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(elmo, "_MOST_EPOCHS", 1)
    monkeypatch.setattr(glove, "_STEPS", 5)


def test_the_catalog_lists_them_all():
    assert list(FITS) == list(POOL_ENCODERS)
    with pytest.raises(ValueError, match="no pool encoder named 'bag'; choose from tfidf"):
        fit_on_pool("bag", TEXTS)


@pytest.mark.parametrize("name", ["tfidf", "lsa"])
def test_with_few_words_the_cosines_are_scikit_learn_s(name):
    pool = [*TEXTS, "rain rain rain and snow"]
    wanted = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S").fit_transform(pool).toarray()
    found = vectors_of(name, pool)
    np.testing.assert_allclose(found @ found.T, wanted @ wanted.T, atol=0.005)


def test_cooccurrences_are_those_of_a_naive_count():
    read, wanted = corpus.read_corpus(TEXTS[:20], 500, 0, "cpu"), Counter()
    for text in TEXTS[:20]:
        ids = read.tokenizer.encode(text, add_special_tokens=False).ids
        for i, j in np.ndindex(len(ids), len(ids)):
            if 0 < abs(i - j) <= 5:
                wanted[ids[i], ids[j]] += 1 / abs(i - j)
    assert dict(read.cooccurrences().todok().items()) == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("name", ["lsa", "ppmi", "word2vec-cbow", "word2vec-skipgram", "glove", "elmo"])
def test_texts_with_no_word_in_common_are_near_if_their_words_keep_company(name, monkeypatch):
    monkeypatch.setattr("fewlabels_ml.text.from_pool.counting._AXES", 4)
    first, second = ([" ".join(own[start : start + 6]) for own in TOPICS.values()] for start in (0, 6))
    vectors = vectors_of(name, [text for text, _ in sample_texts(450)], first + second)
    cosines = vectors[:3] @ vectors[3:].T
    assert np.diag(cosines).min() > cosines[~np.eye(3, dtype=bool)].max() + 0.1


def test_a_script_without_spaces_is_cut_into_its_words():
    pool = ["".join(CHINESE[word] for word in text.lower().rstrip(".").split()) for text in TEXTS]
    tokens = fit_on_pool("tfidf", pool).tokenizer.get_vocab()
    assert set(CHINESE.values()) <= set(tokens)
    vectors, classes = vectors_of("lsa", pool), np.arange(len(pool)) % 3
    nearest = (vectors @ vectors.T - 2 * np.eye(len(pool))).argmax(1)
    assert np.mean(classes[nearest] == classes) > 0.85


def test_a_word_keeps_its_marks_and_loses_its_case_and_width():
    tokenizer = fit_on_pool("tfidf", ["हिन्दी भाषा, Straße!"] * 2).tokenizer
    assert tokenizer.encode("हिन्दी \uff33traße!", add_special_tokens=False).tokens == ["हिन्दी", "straße", "!"]


@pytest.mark.parametrize("name", POOL_ENCODERS)
@pytest.mark.parametrize("pool", [[], [""], ["one"], ODD_TEXTS], ids=["none", "empty", "one", "odd"])
def test_any_pool_gives_finite_vectors(name, pool, briefly):
    assert np.isfinite(vectors_of(name, pool, [*ODD_TEXTS[:6], "one", TEXTS[0]])).all()


@pytest.mark.parametrize("name", POOL_ENCODERS)
def test_a_fit_follows_from_its_seed_and_leaves_torch_s_alone(name, briefly):
    state, first = torch.random.get_rng_state(), vectors_of(name, TEXTS[:30])
    np.testing.assert_array_equal(vectors_of(name, TEXTS[:30]), first)
    assert torch.equal(torch.random.get_rng_state(), state)


def test_a_large_pool_is_sampled_across_its_long_texts(monkeypatch):
    monkeypatch.setattr(corpus, "_MOST_CHARACTERS", 5000)
    monkeypatch.setattr(corpus, "_CHARACTERS_OF_A_TEXT", 500)
    read = corpus.read_corpus([f"{word} " * 10_000 for word in WORDS], 500, 0, "cpu")
    assert len(read.tokens[1]) < 2500
    assert sum(count > 40 for count in Counter(read.tokens[1].tolist()).values()) == 10


def test_each_half_of_elmo_has_read_only_its_own_side(briefly):
    network = fit_on_pool("elmo", TEXTS)
    ids = torch.tensor([[2, 10, 11, 12, 3, 0], [2, 10, 11, 13, 3, 0]])
    (ahead, forwards), (mirrored, backwards) = network.directions(ids, (ids != 0).long())
    assert mirrored[:, :5].tolist() == [[3, 12, 11, 10, 2], [3, 13, 11, 10, 2]]
    for own, layers, alike in ((ahead, forwards, 3), (mirrored, backwards, 1)):
        first, second = network.read(own, layers)[-1]
        assert (first - second).abs().amax(1)[:5].gt(1e-6).tolist() == [at >= alike for at in range(5)]
