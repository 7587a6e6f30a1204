"""The statistics behind a certificate."""

import itertools
import math
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from benchmarks.guarantee import OWN, POOL, SCENARIOS, certify, interval_coverage
from fewlabels_core.certificates import judging
from fewlabels_core.certificates.calibration import calibrate, uncorrected
from fewlabels_core.certificates.forecast import Census, forecast
from fewlabels_core.certificates.ledger import (
    FOR_PEOPLE,
    OPEN,
    WITHHELD,
    Goal,
    Guesses,
    Ledger,
    Sweep,
    from_arrays,
    to_arrays,
)
from fewlabels_core.certificates.martingale import chance_charging, charge, entry_fee, risk_of_try
from fewlabels_core.certificates.planning import Outlook, doubts_in
from fewlabels_core.certificates.rehearsal import Rehearsal


def finish(pool, doubts, truth):
    """The model says 0 throughout. Returns the number of decisions."""
    before = (pool.answers != OPEN).sum()
    pool.answers = np.append(pool.answers, np.full(len(truth) - len(pool.answers), OPEN))
    while not pool.is_done():
        items = pool.unanswered
        guesses = Guesses(items, np.zeros_like(items), doubts[items])
        step = pool.step(guesses, True, 10)
        asked = np.concatenate([pool.lessons(guesses, step), pool.open_checks])
        assert len(asked) or pool.is_done(), "people must always have something to do"
        pool.answers[asked] = truth[asked]
    return (pool.answers != OPEN).sum() - before


def new_pool(goal, seed=0):
    return Rehearsal(goal, np.empty(0, np.int64), np.random.default_rng(seed))


def calibrated(size, mean, seed=0):
    random = np.random.default_rng(seed)
    doubts = random.exponential(mean, size).clip(max=0.9)
    return doubts, (random.random(size) < doubts).astype(np.int64)


@pytest.mark.parametrize("bet", [0.001, 0.05, 0.7, 3.0])
def test_the_charge_makes_each_step_a_fair_bet(bet):
    for chance in 1 - math.exp(-bet) * np.array([0.999, 0.7, 0.2, 0]):
        charged = float(charge(chance, bet))
        assert (1 - chance) * math.exp(bet) + chance * math.exp(-bet * charged) == pytest.approx(1)
        assert chance_charging(charged, bet) == pytest.approx(chance)


def test_over_every_toss_of_a_small_ledger_the_bound_rarely_breaks_at_any_moment():
    """Every label is wrong, and each chance depends on the coins before it."""
    size, risk, bet, fooled = 11, 0.2, 0.6, 0.0
    goal, guesses = Goal(0.5, 0.8), Guesses(np.arange(size), np.zeros(size, int), np.zeros(size))
    for coins in map(np.array, itertools.product((False, True), repeat=size)):
        chances = np.where(np.append(False, coins[:-1]), 0.55, 0.7)
        ledger = Ledger(guesses, chances, coins, np.ones(size, bool), (Sweep(1, risk, [bet], 0),))
        bounds, unseen = judging.bounds(goal, ledger, np.ones(size), 0)[1:], np.cumsum(~coins)
        fooled += np.where(coins, chances, 1 - chances).prod() * ((unseen > 0) & (unseen >= bounds)).any()
    assert risk / 5 < fooled <= risk


def test_a_projects_sweeps_share_its_risk():
    assert 0.0499 < sum(risk_of_try(number, 0.95) for number in range(1, 2000)) <= 0.05


def test_the_longest_start_within_the_budget_is_covered_and_an_open_check_counts_as_an_error():
    size, bet = 1000, 0.2
    checked = np.arange(size) % 4 == 3
    guesses = Guesses(np.arange(size), np.zeros(size, int), np.zeros(size))
    ledger = Ledger(guesses, np.full(size, 0.25), checked, np.ones(size, bool), (Sweep(1, 0.05, [bet], 0),))
    pool = Rehearsal(OWN, np.where(checked, 0, OPEN), np.random.default_rng(), ledger)
    assert (pool.verdict().covered, pool.verdict().wrong_at_most) == (size, math.floor(entry_fee(0.05, bet)))
    for answer in (1, WITHHELD, OPEN):
        pool.answers[[803, 807, 811, 815, 819]] = answer
        verdict = pool.verdict()
        assert (verdict.covered, verdict.errors) == (811, 2)
        assert verdict.wrong_at_most == math.floor(entry_fee(0.05, bet) + 2 * charge(0.25, bet))
        assert verdict.wrong_at_most <= 0.05 * len(verdict.granted) == 0.05 * verdict.out_of
    earlier = replace(pool.facts, other_labels=100, other_errors=30)
    assert (
        judging.judge(POOL, ledger, earlier).covered == 803 < judging.judge(POOL, ledger, pool.facts).covered
    )


def test_a_ledger_is_stored_whole():
    finish(pool := new_pool(POOL), *calibrated(1500, 0.04))
    assert len(pool.ledger.lessons.items) or pool.ledger.checked.any()
    read = replace(pool, ledger=from_arrays(to_arrays(pool.ledger), pool.ledger.sweeps)).verdict()
    assert read.granted.tolist() == pool.verdict().granted.tolist() != []
    assert read.wrong_at_most == pool.verdict().wrong_at_most


@pytest.mark.parametrize("scope", ["pool", "machine-labels"])
def test_a_model_without_errors_finishes_700_images_at_two_percent(scope):
    goal = Goal(0.02, 0.95, scope)
    decisions = [finish(new_pool(goal, seed), np.full(700, 0.001), np.zeros(700, int)) for seed in range(5)]
    assert np.median(decisions) <= 400


@pytest.mark.parametrize("errors", [1, 2])
def test_an_error_that_takes_the_whole_budget_leaves_the_sweep_going_until_the_next(errors):
    pool = new_pool(replace(POOL, error_rate=0.1))
    pool.answers = np.full(600, OPEN)
    for number in count():
        if pool.is_done():
            break
        items = pool.unanswered
        guesses = Guesses(items, np.zeros_like(items), np.full(len(items), 1e-6))
        step = pool.step(guesses, True, 10)
        asked = np.concatenate([pool.lessons(guesses, step), pool.open_checks])
        pool.answers[asked] = 0
        if number in (0, 3)[:errors]:
            pool.answers[asked[0]] = 1
    verdict = pool.verdict()
    assert (verdict.errors, verdict.wrong_at_most) == (1, 60)
    assert len(verdict.granted) > 500 if errors == 1 else 150 < len(verdict.granted) < 450


@pytest.mark.parametrize("size", [1, 7, 30, 300])
@pytest.mark.parametrize("goal", [POOL, OWN, replace(OWN, standing=True)])
def test_a_model_that_is_always_wrong_costs_decisions_and_never_fails(size, goal):
    assert finish(pool := new_pool(goal), np.full(size, 0.001), np.ones(size, int)) >= size - 0.05 * size
    assert pool.wrong(np.ones(size, int)) <= pool.verdict().wrong_at_most


def test_doubtful_images_are_checked_more_often_and_some_never_get_a_machine_label():
    doubts, truth = calibrated(6000, 0.03)
    doubts[:50] = FOR_PEOPLE
    finish(pool := new_pool(POOL), doubts, truth)
    asked = pool.answers != OPEN
    assert asked[:50].all() and asked[50:][doubts[50:] > 0.06].mean() > 1.5 * asked[doubts < 0.01].mean()


def test_however_long_teaching_took_the_first_checks_are_drawn_a_few_at_a_time():
    pool, items = new_pool(POOL), np.arange(5000, 10_000)
    pool.answers = np.repeat([0, OPEN], 5000)
    pool.step(Guesses(items, np.zeros_like(items), np.full(5000, 0.05)), True, 10)
    assert len(pool.open_checks) == 10


def test_the_answers_correct_an_overconfident_model():
    doubts, truth = calibrated(3000, 0.1)
    finish(pool := new_pool(POOL), doubts / 10, truth)
    prior = uncorrected(Outlook.of(doubts / 10))
    believed, corrected = (
        c.error_rates(np.array([0.01]))[0] for c in (prior, calibrate(pool.ledger, pool.facts, prior))
    )
    assert believed < 0.02 and 0.06 < corrected < 0.14


def test_the_forecast_before_the_start_is_near_the_cost_of_a_model_that_doubts_as_usual():
    rates, truth = calibrated(6000, 0.04)
    doubts = (1.5 * rates).clip(max=0.9)
    expected = forecast(POOL, Outlook.of(doubts), Census(6000, 0, 0, []), 1)
    spent = np.median([finish(new_pool(POOL, seed), doubts, truth) for seed in range(5)])
    assert expected.decisions == pytest.approx(spent, rel=0.3)
    assert forecast(POOL, Outlook.of(np.zeros(30)), Census(30, 0, 0, []), 1) is None


@pytest.mark.parametrize("goal", [POOL, OWN])
def test_a_standing_certificate_checks_ever_less_until_the_images_drift(goal):
    doubts, truth = calibrated(22_000, 0.01)
    truth[20_000:] = np.random.default_rng(1).random(2000) < 0.3
    pool = new_pool(replace(goal, standing=True))
    shares = [finish(pool, doubts[:end], truth[:end]) / 1000 for end in range(1000, 23_000, 1000)]
    assert np.mean(shares[15:20]) < min(0.08, shares[0] / 2) and shares[-1] > 0.5
    assert pool.wrong(truth) <= pool.verdict().wrong_at_most <= 0.05 * pool.verdict().out_of


@pytest.mark.parametrize("goal", [POOL, OWN])
def test_a_standing_certificate_takes_images_one_at_a_time(goal):
    def later_decisions(seed):
        doubts, truth = calibrated(2200, 0.01, seed)
        finish(pool := new_pool(replace(goal, standing=True), seed), doubts[:2000], truth[:2000])
        return sum(finish(pool, doubts[:end], truth[:end]) for end in range(2001, 2201))

    decisions = [later_decisions(seed) for seed in range(5)]
    assert np.median(decisions) < 200 / 3 and max(decisions) < 200


def test_a_likely_miss_of_a_watched_class_is_left_to_people():
    confidence, left_out = np.array([0.9, 0.8, 0.9]), np.array([[0.05], [0.2], [0]])
    assert doubts_in(confidence, left_out) == pytest.approx([0.1, FOR_PEOPLE, 0.1])


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_false_certificates_are_rare_even_at_the_worst_moment(name):
    assert sum(certify(SCENARIOS[name], seed).was_ever_false for seed in range(30)) <= 3


def test_without_the_charges_they_are_not(monkeypatch):
    monkeypatch.setattr(judging, "charge", lambda chances, bet: np.zeros(len(chances)))
    assert sum(certify(SCENARIOS["overconfident: 6% wrong"], seed).is_false for seed in range(10)) >= 5


@pytest.mark.parametrize("skips", [0, 0.3])
def test_the_accuracy_interval_holds_the_truth_as_often_as_it_says(skips):
    assert 0.95 <= interval_coverage(0.9, 100, skips, 1000) < 1 + skips
