from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import pad

from fewlabels_ml.blocks import MAIN, TRAINED, side_by_side
from fewlabels_ml.heads.fitting import left_out_scores
from fewlabels_ml.heads.label_noise import fit_despite_noise
from fewlabels_ml.heads.stacking import fit_stack
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.statistics.calibration import (
    corrected,
    expected_calibration_error,
    fit_correction,
    fit_inverse_temperature,
)
from tests.ml.pools import clusters, features_of

EMBEDDINGS, TRUTH = clusters(800, noise=1.5)
FEATURES = features_of(EMBEDDINGS)
NEW, NEW_TRUTH = clusters(400, noise=1.5, seed=1)


def first_labels(count, truth=TRUTH):
    return Labels(np.arange(count), truth[:count], int(truth.max()) + 1)


@pytest.mark.parametrize(
    ("telling", "views"), [([0], {"object", "texture"}), ([2, 3], {"surface"}), ([4, 5, 6], {"centre"})]
)
def test_the_views_that_tell_the_classes_apart_earn_the_weight(telling, views):
    embeddings, truth = clusters(600, noise=1.5, blocks=7)
    for block in set(range(7)) - set(telling):
        embeddings[:, block] = np.random.default_rng(block).permutation(embeddings[:, block])
    shares = fit_model(features_of(embeddings), first_labels(40, truth)).shares
    assert sum(share for look, share in shares.items() if look.view in {*views, "all"}) > 0.8


def test_two_weak_encoders_together_beat_each_alone():
    pool, truth = clusters(1200, noise=4.0, blocks=2)
    halves = {MAIN: pool[:, :1], "other": pool[:, 1:]}

    def accuracy(embeddings):
        space = features_of(embeddings)
        return (
            fit_model(space, first_labels(200, truth)).predict_rows(space, np.arange(1200)).argmax(1) == truth
        ).mean()

    assert accuracy(side_by_side(halves)) > max(map(accuracy, halves.values())) + 0.05


def test_a_network_earns_no_weight_from_labels_that_it_learned_by_heart():
    rote = np.random.default_rng(0).normal(size=EMBEDDINGS.shape).astype(np.float16)
    rote[:100] = clusters(100, noise=0.1)[0]
    pool, truth = clusters(800, noise=3.0)
    space, labels = features_of(side_by_side({MAIN: pool, TRAINED: rote})), first_labels(100, truth)
    assert fit_model(space, labels).share_of(TRAINED) > 0.7
    later = replace(first_labels(160, truth), memorized=np.arange(100))
    assert fit_model(space, later).share_of(TRAINED) < 0.2


def test_stacking_finds_the_weights_that_labels_were_drawn_with():
    random = torch.Generator().manual_seed(0)
    scores = torch.rand(3, 8000, 4, generator=random)
    classes = torch.multinomial((6 * scores[0] + 2 * scores[2]).softmax(1), 1, generator=random)[:, 0]
    shares, inverse_temperature = fit_stack(scores, classes)
    assert shares.tolist() == pytest.approx([0.75, 0, 0.25], abs=0.03)
    assert inverse_temperature == pytest.approx(8, rel=0.06)


def test_guesses_help_when_labels_are_few(monkeypatch):
    def accuracy():
        starts = range(0, 80, 8)
        models = [fit_model(FEATURES, Labels(np.arange(8) + start, TRUTH[:8], 4)) for start in starts]
        return np.mean([model.predict_new(FEATURES, NEW).argmax(1) == NEW_TRUTH for model in models])

    with_guesses = accuracy()
    monkeypatch.setattr("fewlabels_ml.heads.pseudo_labels.ROUNDS", 0)
    assert with_guesses > accuracy()


def test_a_kernel_counts_less_once_it_learns_from_only_some_of_the_labels(monkeypatch):
    def kernels_share(count):
        model = fit_model(FEATURES, first_labels(count))
        return sum(share for term, share in model.shares.items() if term.has_kernel)

    monkeypatch.setattr("fewlabels_ml.heads.ensemble.MOST_CHOSEN", 10)
    assert kernels_share(10) > kernels_share(800) == 0


def test_a_network_cannot_vouch_for_a_label_that_it_memorized():
    given = np.where(np.arange(800) == 0, 3, TRUTH)
    learned = np.eye(4, 24, dtype=np.float16)[given][:, None].repeat(2, 1)
    space = features_of(side_by_side({MAIN: clusters(800)[0], TRAINED: learned}))
    labels = first_labels(200, given)
    assert left_out_scores(space, labels)[0].argmax() == 3
    assert left_out_scores(space, replace(labels, memorized=np.arange(1)))[0].argmax() == TRUTH[0]


def test_labels_that_nothing_predicts_bring_confidence_down_to_chance():
    model = fit_model(FEATURES, first_labels(400, np.random.default_rng(0).integers(4, size=400)))
    assert model.predict_new(FEATURES, NEW).max(1).mean() < 0.45


def test_inverse_temperature_is_recovered_from_labels_drawn_with_it():
    random = torch.Generator().manual_seed(0)
    scores = torch.rand(5000, 4, generator=random)
    classes = torch.multinomial((9 * scores).softmax(1), 1, generator=random)[:, 0]
    assert fit_inverse_temperature(scores, classes) == pytest.approx(9, rel=0.05)


@pytest.mark.parametrize("factor", [0.6, 1.6])
def test_a_random_sample_corrects_confidence_and_changes_no_answer(factor):
    random = torch.Generator().manual_seed(0)
    logits = 3 * torch.randn(6000, 5, generator=random)
    truth = torch.multinomial((factor * logits).softmax(1), 1, generator=random)[:, 0].numpy()
    right = logits.argmax(1).numpy() == truth
    after = corrected(logits, fit_correction(logits[:2000], right[:2000]))
    assert torch.equal(after.argmax(1), logits.argmax(1))
    assert expected_calibration_error(after.numpy(), truth) < 0.035
    assert expected_calibration_error(logits.softmax(1).numpy(), truth) > 0.07


def test_calibration_error_weighs_each_bins_gap():
    probabilities = np.array([[0.9, 0.1]] * 3 + [[0.45, 0.55]], np.float32)
    error = expected_calibration_error(probabilities, np.array([0, 0, 1, 1]))
    assert error == pytest.approx(0.75 * (0.9 - 2 / 3) + 0.25 * 0.45)


def test_a_class_outside_the_count_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        Labels(np.array([0]), np.array([2]), 2)


def test_classes_without_a_label_count_as_columns_of_zeros_would():
    random = torch.Generator().manual_seed(0)
    classes, inputs = torch.arange(90) % 3, torch.randn(90, 8, generator=random)
    targets = torch.eye(3)[classes]
    scores = 0.5 * targets + 0.3 * torch.randn(2, 90, 3, generator=random)
    wide, narrow = fit_stack(pad(scores, (0, 40)), classes), fit_stack(scores, classes, 40)
    assert narrow.shares.tolist() == pytest.approx(wide.shares.tolist(), abs=0.01)
    assert narrow.inverse_temperature == pytest.approx(wide.inverse_temperature, rel=0.01)
    assert fit_stack(scores, classes).inverse_temperature != pytest.approx(wide.inverse_temperature, rel=0.05)
    inputs[:, :3] += 2 * targets
    trusts = (
        fit_despite_noise(inputs, pad(targets, (0, 40)), 0.1)[1],
        fit_despite_noise(inputs, targets, 0.1, 40)[1],
    )
    torch.testing.assert_close(*trusts, atol=1e-4, rtol=0)


@pytest.mark.parametrize("method", ["head", "label-propagation", "matching"])
def test_a_few_classes_of_a_long_list_keep_their_places(method):
    embeddings, truth = clusters(200, 3, noise=0.3)
    space, places = features_of(embeddings), np.array([4000, 7, 1234])
    model = fit_model(space, Labels(np.arange(12), places[truth[:12]], 5000), method)
    assert (
        np.flatnonzero(model.weights.any(0)).tolist()
        == np.flatnonzero(model.taught).tolist()
        == [7, 1234, 4000]
    )
    assert model.predict_rows(space, np.arange(200)).argmax(1).tolist() == places[truth].tolist()


def test_self_training_is_left_out_where_each_class_would_get_too_few_guesses(monkeypatch):
    assert fit_model(FEATURES, first_labels(20)).recipe["pseudo_labels"] == "self-training"
    monkeypatch.setattr("fewlabels_ml.heads.fitting._MOST_SELF_TRAINED", 3)
    assert "pseudo_labels" not in fit_model(FEATURES, first_labels(20)).recipe
