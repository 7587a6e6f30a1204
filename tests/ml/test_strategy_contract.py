"""What every strategy must do. A new one is covered as soon as it is in the registry."""

import math

import numpy as np
import pytest

from fewlabels_core import catalog
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES
from fewlabels_ml.ranking import STRATEGIES
from tests.ml.pools import DEVICES, clusters, features_of, mixtures, picked, rank

EMBEDDINGS, TRUTH = clusters(400, noise=1.8)
FEATURES = features_of(EMBEDDINGS)
LABELED = np.arange(24)
SEVERAL = mixtures(400)[1]
# Each row is answered for some of the classes only.
PARTLY = np.where(np.random.default_rng(5).random(SEVERAL.shape) < 0.4, UNKNOWN, SEVERAL)


@pytest.fixture(params=list(STRATEGIES))
def strategy(request):
    return request.param


@pytest.fixture(params=[TRUTH, SEVERAL, PARTLY], ids=["single-label", "multi-label", "partial"])
def truth(request):
    return request.param


def test_the_server_offers_what_the_workers_have():
    assert list(catalog.STRATEGIES) == list(STRATEGIES)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("label_count", [0, 1, 3, 24])
def test_picks_are_distinct_and_available(strategy, truth, label_count, device):
    rows, available = LABELED[:label_count], np.arange(400) % 3 != 0
    pending, rejected = np.array([100, 101]), np.array([103])
    outcome = rank(
        *(FEATURES, rows, truth[rows], 4),
        available=available,
        pending=pending,
        rejected=rejected,
        strategy=strategy,
        length=25,
        device=device,
    )
    assert len(set(picked(outcome))) == len(outcome.picks) == 25
    assert set(picked(outcome)) <= set(np.flatnonzero(available)) - {*rows, *pending, *rejected}
    assert {pick.reason for pick in outcome.picks} <= set(catalog.REASONS)
    assert (outcome.model is None) == (label_count == 0)


def test_suggestions_are_the_models_own(strategy, truth):
    outcome = rank(FEATURES, LABELED, truth[LABELED], 4, strategy=strategy)
    probabilities = outcome.model.predict_rows(FEATURES, np.array(picked(outcome)))
    assert [pick.class_index for pick in outcome.picks] == probabilities.argmax(1).tolist()
    assert [pick.confidence for pick in outcome.picks] == pytest.approx(probabilities.max(1))
    assert all(0 < pick.score <= math.log(4 if truth.ndim == 1 else 2**4) for pick in outcome.picks)


def test_a_seed_repeats_and_the_inputs_are_left_alone(strategy, truth):
    before = {name: array.copy() for name, array in FEATURES.to_tensors().items()}
    first, second = (rank(FEATURES, LABELED, truth[LABELED], 4, strategy=strategy, seed=5) for _ in "12")
    assert first.picks == second.picks
    assert all(np.array_equal(before[name], array) for name, array in FEATURES.to_tensors().items())


@pytest.mark.parametrize("size", [1, 2, 3, 30])
def test_a_small_pool_can_be_labeled_to_its_end(strategy, truth, size):
    features, rows = features_of(EMBEDDINGS[:size]), []
    while len(rows) < size:
        outcome = rank(features, rows, truth[rows], 4, strategy=strategy, length=40)
        assert sorted(rows + picked(outcome)) == list(range(size))
        rows += picked(outcome)[: max(1, size // 3)]
    assert rank(features, rows, truth[rows], 4, strategy=strategy).picks == []


@pytest.mark.parametrize("class_count", [1, 2, 1000])
def test_with_one_class_seen_only_that_class_is_suggested(strategy, class_count):
    outcome = rank(FEATURES, LABELED[::4], [class_count - 1] * 6, class_count, strategy=strategy)
    assert [pick.class_index for pick in outcome.picks] == [class_count - 1] * 10


@pytest.mark.parametrize("class_count", [1, 3])
@pytest.mark.parametrize("answer", [YES, NO, UNKNOWN])
def test_answers_that_are_all_alike_are_enough(strategy, answer, class_count):
    outcome = rank(FEATURES, LABELED, np.full((24, class_count), answer), class_count, strategy=strategy)
    assert len(set(picked(outcome))) == 10
    assert all(math.isfinite(pick.score) for pick in outcome.picks)
    assert ((outcome.model.predict_rows(FEATURES, LABELED) >= 0.5) == (answer == YES)).all()


def test_in_a_tree_a_parent_with_labeled_children_is_never_suggested(strategy):
    classes = np.where(LABELED < 12, TRUTH[LABELED], 4 + TRUTH[LABELED] // 2)
    outcome = rank(FEATURES, LABELED, classes, 6, strategy=strategy, parents=np.array([4, 4, 5, 5, -1, -1]))
    assert len(set(picked(outcome))) == 10
    assert {pick.class_index for pick in outcome.picks} <= {0, 1, 2, 3}


def test_a_class_can_be_added_that_has_no_label_yet(strategy):
    outcome = rank(FEATURES, LABELED, TRUTH[LABELED], 5, strategy=strategy)
    probabilities = outcome.model.predict_rows(FEATURES, np.arange(400))
    assert len(outcome.picks) == 10
    assert probabilities.shape == (400, 5)
    assert set(probabilities.argmax(1)) == {0, 1, 2, 3}


def test_identical_images_give_no_nan(strategy):
    outcome = rank(features_of(np.ones((40, 2, 8), np.float16)), LABELED, LABELED % 2, 2, strategy=strategy)
    assert len(set(picked(outcome))) == 10
    assert [pick.confidence for pick in outcome.picks] == pytest.approx([0.5] * 10, abs=0.01)


def test_a_pool_larger_than_the_sample_fills_the_queue(strategy, monkeypatch):
    monkeypatch.setattr("fewlabels_ml.strategies.candidates.SAMPLE", 16)
    outcome = rank(FEATURES, LABELED, TRUTH[LABELED], 4, strategy=strategy, length=30)
    assert len(set(picked(outcome))) == 30
    assert max(picked(outcome)) > 200


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"strategy": "best"}, "choose from batchbald"),
        ({"method": "x"}, "head"),
        ({"batch_size": 0}, "least"),
    ],
)
def test_an_unknown_option_is_refused(option, cause):
    with pytest.raises(ValueError, match=cause):
        rank(FEATURES, [], [], 4, **option)
