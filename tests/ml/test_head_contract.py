"""What every head must do. A new one is covered as soon as it is among the methods."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from fewlabels_core.training.methods import TRAINING_METHODS
from fewlabels_ml.blocks import MAIN
from fewlabels_ml.export.head import portable_head
from fewlabels_ml.export.remainder import remainder_of
from fewlabels_ml.heads.fitting import METHODS, fit, left_out_scores
from fewlabels_ml.heads.labels import UNKNOWN, Labels
from fewlabels_ml.heads.model import OUTCOMES, load_model
from fewlabels_ml.heads.posterior import Posterior
from tests.ml.pools import DEVICES, NO_ROWS, clusters, features_of, mixtures

# The fifth cluster is answered with "none of these".
EMBEDDINGS, TRUTH = clusters(600, classes=5, noise=1.5, blocks=7)
NEW, NEW_TRUTH = clusters(200, classes=5, noise=1.5, blocks=7, seed=1)
SPACE, EVERY = features_of(EMBEDDINGS), np.arange(600)


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


def fitted(method, count=50, device="cpu"):
    rows, rejected = EVERY[:count][TRUTH[:count] < 4], EVERY[:count][TRUTH[:count] == 4]
    return fit(SPACE, Labels(rows, TRUTH[rows], 4), rejected, method, 0, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("count", [15, 100])
def test_a_stored_model_classifies_the_pool_and_new_items(method, count, device):
    made = fitted(method, count, device).model
    model = load_model(made.to_tensors(), json.loads(json.dumps(made.recipe)))
    for judged, truth in ((model.judge_rows(SPACE, EVERY), TRUTH), (model.judge_new(SPACE, NEW), NEW_TRUTH)):
        assert np.allclose(judged.probabilities.sum(1), 1, atol=1e-5)
        assert (judged.probabilities.argmax(1) == truth)[truth < 4].mean() > 0.9
        assert (judged.outcomes[truth < 4] == OUTCOMES.index("class")).mean() > 0.9
        assert (judged.outcomes[truth == 4] == OUTCOMES.index("none")).mean() > 0.9


def test_it_is_unsure_of_items_unlike_the_pool(method):
    model, strange = fitted(method).model, np.zeros_like(NEW[:24])
    strange[np.arange(24), :, np.arange(24)] = 1
    unsure = model.judge_new(SPACE, np.concatenate([NEW, strange])).outcomes == OUTCOMES.index("unsure")
    assert unsure.any() and np.array_equal(unsure, SPACE.is_unlike(np.concatenate([NEW, strange])))


def test_its_portable_form_gives_the_same_answers(method):
    model, mixed = fitted(method).model, np.concatenate([NEW, NEW[:20, :, ::-1]])
    probabilities, outcomes = portable_head(model, SPACE, NO_ROWS)({MAIN: torch.tensor(mixed)})
    expected = model.judge_new(SPACE, mixed)
    assert np.allclose(probabilities, expected.probabilities, atol=1e-3)
    assert outcomes.tolist() == expected.outcomes.tolist() and set(expected.outcomes) == {0, 1, 2}


def test_it_moves_over_to_a_pool_without_some_items(method):
    model, remainder = fitted(method).model, remainder_of(SPACE, EMBEDDINGS, EVERY % 11 == 0, "cpu")
    before, after = model.judge_new(SPACE, NEW), remainder.adapted(model).judge_new(remainder.space, NEW)
    assert np.abs(before.probabilities - after.probabilities)[NEW_TRUTH < 4].mean() < 0.02
    assert (before.outcomes == after.outcomes).mean() > 0.95


def test_posterior_samples_scatter_about_its_probabilities_and_less_once_asked(method):
    rows = EVERY[100:110]
    posterior = Posterior(fitted(method, 15), SPACE, rows, "cpu")
    unasked, asked = (posterior.sample(range(10), each, 0, 2000).log() for each in (NO_ROWS, rows))
    assert unasked.shape == (10, 2000, 5)
    assert torch.allclose(unasked.mean(1).softmax(1), posterior.probabilities, atol=0.02)
    assert 0 < asked.std(1).mean() < unasked.std(1).mean()


def test_leave_one_out_scores_do_not_know_their_own_label():
    labels = Labels(EVERY[:60], TRUTH[:60], 5)
    flipped = replace(labels, classes=np.concatenate([[3], TRUTH[1:60]]))
    assert left_out_scores(SPACE, flipped).argmax(1).tolist() == TRUTH[:60].tolist()


MIXED, SETS = mixtures(600, blocks=7, noise=1.5)
NEW_MIXED, NEW_SETS = mixtures(200, blocks=7, noise=1.5, seed=1)
MIXED_SPACE = features_of(MIXED)


@pytest.fixture(params=[name for name in METHODS if TRAINING_METHODS[name].multi_label])
def several(request):
    """Fits a multi-label head, on answers of which a third are unknown."""
    said = np.where(np.random.default_rng(5).random(SETS.shape) < 1 / 3, UNKNOWN, SETS)
    return lambda count=120, device="cpu": fit(
        MIXED_SPACE, Labels(EVERY[:count], said[:count], 4), NO_ROWS, request.param, 0, device
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("count", "least"), [(29, 0.8), (120, 0.95)])
def test_a_stored_multi_label_model_answers_each_class_on_its_own(several, count, least, device):
    made = several(count, device).model
    model = load_model(made.to_tensors(), json.loads(json.dumps(made.recipe)))
    with_bald, information = model.judge_with_bald(MIXED_SPACE, NEW_MIXED)
    assert model.is_multi_label and information.shape == (200,) and information.min() > 0
    for (chances, outcomes), truth in ((model.judge_rows(MIXED_SPACE, EVERY), SETS), (with_bald, NEW_SETS)):
        assert ((chances >= 0.5) == truth).mean() > least
        is_sure = outcomes != OUTCOMES.index("unsure")
        assert np.array_equal(outcomes == OUTCOMES.index("none"), is_sure & (chances < 0.5).all(1))


def test_a_multi_label_model_is_portable_and_moves_over(several):
    model = several().model.calibrated(MIXED_SPACE, EVERY[300:], SETS[300:])
    head, expected = portable_head(model, MIXED_SPACE, NO_ROWS), model.judge_new(MIXED_SPACE, NEW_MIXED)
    probabilities, outcomes = head({MAIN: torch.tensor(NEW_MIXED)})
    assert head.is_multi_label and np.allclose(probabilities, expected.probabilities, atol=2e-3)
    assert outcomes.tolist() == expected.outcomes.tolist() and {0, 1} <= set(expected.outcomes)
    remainder = remainder_of(MIXED_SPACE, MIXED, EVERY % 11 == 0, "cpu")
    moved = remainder.adapted(model).predict_new(remainder.space, NEW_MIXED)
    assert np.abs(moved - expected.probabilities).mean() < 0.02


def test_multi_label_samples_scatter_about_its_probabilities_and_less_once_asked(several):
    posterior = Posterior(several(20), MIXED_SPACE, rows := EVERY[100:110], "cpu")
    unasked, asked = (posterior.sample(range(10), each, 0, 20_000).logit(1e-7) for each in (NO_ROWS, rows))
    assert torch.allclose(unasked.mean(1).sigmoid(), posterior.probabilities, atol=0.03)
    assert 0 < asked.std(1).mean() < unasked.std(1).mean()
