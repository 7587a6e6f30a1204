"""Several labels an item: what is particular to them. The contracts cover the rest."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from fewlabels_ml.analysis.mistakes import find_suspects, held_out_suspects
from fewlabels_ml.blocks import MAIN, TRAINED, side_by_side
from fewlabels_ml.heads import incremental, masked
from fewlabels_ml.heads.gain import network_gain
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES, Labels
from fewlabels_ml.heads.masked import Masks
from fewlabels_ml.heads.outputs import Sigmoids, summed_bald
from fewlabels_ml.heads.regression import Regression
from fewlabels_ml.ranking import ClassSearch, fit_model
from fewlabels_ml.statistics.information import bald, independent_batchbald
from tests.ml.pools import features_of, mixtures, picked, rank

EMBEDDINGS, TRUTH = mixtures(600, noise=1.0)
SPACE, EVERY = features_of(EMBEDDINGS), np.arange(600)


def labels_of(said):
    return Labels(EVERY[: len(said)], said, said.shape[1])


def masked_fit(said, inputs):
    masks = Masks(labels_of(said), np.arange(len(said)), "cpu")
    targets, common = torch.tensor(said == YES).float(), torch.tensor(masks.is_common)
    prior, shared = (Regression.fit(inputs[rows], targets[rows], 0.3) for rows in (slice(0), common))
    return masks.fit(prior, shared, inputs[masks.in_play])


@pytest.mark.parametrize("width", [3, 50])
def test_each_class_gets_the_regression_of_its_known_answers_alone(width):
    random = np.random.default_rng(0)
    said, inputs = random.integers(2, size=(40, 7)).astype(np.int8), torch.randn(40, width) / width**0.5
    said[random.random(said.shape) < [0, 0, 0.1, 0.3, 0.5, 0.9, 1]] = UNKNOWN
    weights, left_out = masked_fit(said, inputs)

    def naive(rows, named):
        return Regression.fit(inputs[rows], torch.tensor(said[rows, named, None]).float(), 0.3).mean()[:, 0]

    for named in range(7):
        known = np.flatnonzero(said[:, named] != UNKNOWN)
        torch.testing.assert_close(weights[:, named], naive(known, named), atol=1e-3, rtol=0)
        expected = torch.stack([inputs[row] @ naive(known[known != row], named) for row in range(40)])
        torch.testing.assert_close(left_out[:, named], expected, atol=1e-3, rtol=0)


def test_a_sample_of_too_many_partial_answers_keeps_a_rare_class_at_its_rate(monkeypatch):
    monkeypatch.setattr(masked, "_MOST_CORRECTED", 0)
    monkeypatch.setattr(masked, "_ALLOWED_EACH", 20)
    said = np.zeros((600, 3), np.int8)
    said[300:, 0], said[[7, 100, 201], 0] = UNKNOWN, YES
    assert masked_fit(said, torch.ones(600, 1))[0][0].tolist() == pytest.approx([0.01, 0, 0], abs=1e-4)


@pytest.mark.parametrize("method", ["head", "label-propagation"])
def test_unknown_is_not_taken_for_no(method):
    """Four in five of a class's yeses are hidden. As noes, they would outvote the rest."""
    said = TRUTH[:300].copy()
    hidden = (said[:, 0] == YES) & (EVERY[:300] % 5 > 0)
    recalls = []
    for said[hidden, 0] in (UNKNOWN, NO):
        chances = fit_model(SPACE, labels_of(said), method).predict_rows(SPACE, EVERY[300:])
        recalls.append((chances[TRUTH[300:, 0] == YES, 0] >= 0.5).mean())
    assert recalls[0] > 0.75 and recalls[1] < 0.3


@pytest.mark.parametrize("method", ["head", "label-propagation"])
def test_a_class_added_later_is_learned_from_one_page_and_not_predicted_before(method):
    said = TRUTH[:200].copy()
    said[:, 2], said[:, 3], said[170:, 3] = NO, UNKNOWN, TRUTH[170:200, 3]
    model = fit_model(SPACE, labels_of(said), method)
    is_predicted = model.predict_rows(SPACE, EVERY) >= 0.5
    assert (is_predicted[:, 3] == TRUTH[:, 3]).mean() > 0.85
    assert not is_predicted[:, 2].any() and model.taught.tolist() == [True, True, False, True]


def test_the_left_out_error_is_that_of_whole_answers_and_copies_do_not_flatter_it():
    embeddings, truth = mixtures(600, noise=2.0)
    embeddings[100:200], truth[100:200] = embeddings[:100], truth[:100]
    space = features_of(embeddings)
    model = fit_model(space, replace(labels_of(truth[:200]), groups=EVERY[:200] % 100))
    error = ((model.predict_rows(space, EVERY[200:]) >= 0.5) != truth[200:]).any(1).mean()
    assert error > 0.15 and model.recipe["left_out_error"] == pytest.approx(error, abs=0.15)


@pytest.mark.parametrize("flipped", [0, 0.3])
def test_spot_checks_change_the_confidence_and_no_prediction(flipped):
    model, random = fit_model(SPACE, labels_of(TRUTH[:60])), np.random.default_rng(0)
    checks = np.where(random.random((300, 4)) < flipped, 1 - TRUTH[300:], TRUTH[300:])
    checks[::2, 0] = UNKNOWN
    before, after = (
        each.predict_rows(SPACE, EVERY) for each in (model, model.calibrated(SPACE, EVERY[300:], checks))
    )
    assert np.array_equal(before >= 0.5, after >= 0.5)
    assert (np.abs(after - 0.5).mean() < np.abs(before - 0.5).mean()) == bool(flipped)


def test_remembered_answers_give_the_same_model_and_a_changed_one_is_noticed(monkeypatch):
    changed = TRUTH[:400].copy()
    changed[:50] = 1 - changed[:50]
    turns = [TRUTH[:390], TRUTH[:400], changed]
    afresh = [fit_model(SPACE, labels_of(said)).predict_rows(SPACE, EVERY) for said in turns]
    monkeypatch.setattr(incremental, "FEWEST_LABELS", 100)
    monkeypatch.setattr(incremental, "_ROWS_AT_ONCE", 128)
    for said, expected in zip(turns, afresh, strict=True):
        assert np.allclose(fit_model(SPACE, labels_of(said)).predict_rows(SPACE, EVERY), expected, atol=0.02)


def test_bald_and_batchbald_are_those_of_the_joint_answers():
    """Enumerated: every pair of the two classes' weight samples, and every answer to every pick."""
    probs = (2 * torch.randn(8, 4, 2, generator=torch.Generator().manual_seed(3))).sigmoid()
    first, second = Sigmoids().questions(probs).unbind(2)
    joint = torch.einsum("nka,nlb->nklab", first, second).reshape(8, 16, 4)
    torch.testing.assert_close(summed_bald(Sigmoids(), probs), bald(joint))

    def information(rows):
        outcomes = itertools.product(range(4), repeat=len(rows))
        return float(bald(torch.stack([joint[rows, :, each].prod(0) for each in outcomes], 1)[None]))

    picks = independent_batchbald(probs, 4, 20_000, 0)
    for done in range(4):
        best = max(information([*picks[:done], row]) for row in range(8) if row not in picks[:done])
        assert information(picks[: done + 1]) > best - 0.005


def test_batchbald_passes_over_a_copy_that_bald_would_take():
    probs = (6 * torch.randn(5, 64, 3, generator=torch.Generator().manual_seed(0))).sigmoid()
    probs[0] = probs[1] = probs[0].round()
    assert set(summed_bald(Sigmoids(), probs).topk(2).indices.tolist()) == {0, 1}
    assert len({0, 1} & set(independent_batchbald(probs, 4, 200, 0))) == 1


def test_a_rare_class_gets_far_more_than_its_part_of_the_picks():
    embeddings, truth = mixtures(3000, share=np.array([0.4, 0.4, 0.4, 0.01]))
    space, rows = features_of(embeddings), [*np.flatnonzero(truth[:, 3] == NO)[:40], truth[:, 3].argmax()]
    for _ in range(4):
        rows += picked(rank(space, rows, truth[rows], 4))
    assert truth[rows[41:], 3].sum() >= 3  # at random, 0.4


def test_a_search_goes_by_yeses_and_noes_and_asks_no_question_twice():
    said = np.full((60, 4), UNKNOWN, np.int8)
    said[:, 0], said[:20, 2] = TRUTH[:60, 0], TRUTH[:20, 2]
    found = picked(rank(SPACE, EVERY[:60], said, 4, search=ClassSearch(2), length=20))
    assert TRUTH[found, 2].mean() > 0.9


def test_a_wrong_yes_or_no_is_a_suspect_once_with_its_class():
    said = TRUTH[:200].copy()
    said[[5, 9, 30], [1, 3, 0]] ^= 1
    said[40:60] = np.where(np.arange(4) < 2, UNKNOWN, said[40:60])
    teacher = fit_model(SPACE, Labels(EVERY[300:], TRUTH[300:], 4))
    for found in find_suspects(SPACE, labels_of(said)), held_out_suspects(teacher, SPACE, labels_of(said)):
        assert {(5, 1), (9, 3), (30, 0)} <= set(zip(found.rows[:5], found.classes[:5], strict=True))
        assert len(set(found.rows)) == len(found.rows) and (said[found.rows, found.classes] != UNKNOWN).all()
        assert np.allclose(found.confidence + found.chance, 1) and (np.diff(found.chance) >= 0).all()


def test_a_network_s_gain_counts_only_answers_that_it_never_learned():
    space = features_of(side_by_side({MAIN: mixtures(600, noise=4.0)[0], TRAINED: EMBEDDINGS}))
    gain = network_gain(space, replace(labels_of(TRUTH[:100]), memorized=EVERY[:30]))
    assert gain.tested == 70 and gain.errors_with < gain.errors_without and gain.loss_with < gain.loss_without
    assert network_gain(space, replace(labels_of(TRUTH[:100]), memorized=EVERY)).tested == 0
    assert network_gain(space, labels_of(TRUTH[:0])).tested == 0


@pytest.mark.parametrize(("said", "cause"), [([[1, 0]], "3 classes but 2 columns"), ([[1, 0, 2]], "for yes")])
def test_a_malformed_matrix_is_refused(said, cause):
    with pytest.raises(ValueError, match=cause):
        Labels(EVERY[:1], np.array(said, np.int8), 3)
