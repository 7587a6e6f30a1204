import numpy as np
import pytest

from fewlabels_ml.text.encoder import text_encoder, unit
from fewlabels_ml.text.from_pool import fit_on_pool
from fewlabels_ml.text.zero_shot import as_words, name_vectors, zero_shot
from tests.texts import sample_texts

TEXTS = [text for text, _ in sample_texts(300)]


@pytest.fixture(scope="module")
def encoder():
    return text_encoder(fit_on_pool("tfidf", TEXTS), "any", "cpu")


@pytest.mark.parametrize(
    ("name", "words"),
    [("card_arrival", "card arrival"), ("SeaLake", "Sea Lake"), ("Sci/Tech", "Sci/Tech"), ("退款", "退款")],
)
def test_names_are_read_as_words(name, words):
    assert as_words(name) == words


def test_a_name_reaches_texts_that_lack_it_through_those_that_have_it(encoder):
    names, embeddings, truth = ["oven", "goal", "rain"], encoder.embed(TEXTS), np.arange(300) % 3
    by_name_alone = (unit(embeddings[:, 0].astype(np.float32)) @ name_vectors(encoder, names).T).argmax(1)
    guesses, confidences = zero_shot(encoder, names, embeddings)
    assert np.mean(by_name_alone == truth) < 0.8 and np.mean(guesses == truth) > 0.98
    assert ((confidences >= 1 / 3) & (confidences <= 1)).all()


@pytest.mark.parametrize(("names", "count"), [(["oven"], 5), (["oven", "___", "😀"], 1), (["oven"], 0)])
def test_odd_names_and_tiny_pools_get_an_answer(encoder, names, count):
    guesses, confidences = zero_shot(encoder, names, encoder.embed(TEXTS[:count]))
    assert len(guesses) == count and np.isfinite(confidences).all() and (guesses < len(names)).all()
