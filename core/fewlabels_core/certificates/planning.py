"""Chooses each image's chance of a check: the fewest checks whose expected charges fit the budget."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.certificates.ledger import FOR_PEOPLE, Goal, Ints, Marks
from fewlabels_core.certificates.martingale import Floats, chance_charging, charge, entry_fee

# An image with this chance of a check might as well be answered at once, and teach.
DOUBTFUL = 0.6
# Fewer machine labels are not worth the risk that a sweep spends.
LEAST_SAVED = 10
_BIN_EDGES = 1 / (1 + np.exp(-np.linspace(-9, 5, 71)))
# What one error of the budget is worth, in checks.
_PRICES = np.geomspace(0.05, 3000, 220)
# Entry fees that are tried, as shares of the budget.
_FEE_SHARES = np.geomspace(0.02, 0.9, 18)
# Charges that are tried, times the bet. At the largest, a chance is within 0.3% of the least possible.
_CHARGES = np.append(0, np.geomspace(1e-4, 6, 120))
# A charge of this share of the budget weighs double: it leaves too little for the errors that follow.
_DAUNTING = 0.6
# The weighed charges may pass the budget by this much, since later plans make up for bad luck.
_SPENDING = 1.2
# Where no plan fits, people would answer everything, so hoping for this share of the errors costs nothing.
_HOPES = (1, 0.5, 0.2, 0)
# A new sweep is risked on a hope only if the errors expected are under this share of those allowed.
_WORTH_HOPING = 0.5
# Rounding must not turn a charge of the whole budget into an overdraft.
_NEARLY_ALL = 0.999
# In standard deviations: how far the coins may leave a sweep short of machine labels.
_COIN_MARGIN = 1.5
# Halving a bet saves bet / 2 checks an image, for a fee near 12 / bet. No budget is spent for less than that.
_HALVING_FEE = 24
# Where more images will come, one error takes at most this share: a sweep that is overdrawn cannot go on.
_LASTING_SHARE = 0.25
# A miss is charged at most this share of what its class has left.
_MISS_SHARE = 0.5
# An image that is this likely to be of a watched class is not given another by the model.
_LIKELY_MISS = 0.1
# A watched class is left to people if it is not this many times larger than the errors allowed.
_RARE = 5


class Outlook(NamedTuple):
    """The doubts about the images that may get a machine label, as a histogram. Small enough for JSON."""

    doubts: list[float]
    counts: list[int]

    @classmethod
    def of(cls, doubts: Floats) -> "Outlook":
        doubts = doubts[doubts < FOR_PEOPLE]
        bins = np.searchsorted(_BIN_EDGES, doubts)
        counts, sums = np.bincount(bins), np.bincount(bins, doubts)
        return cls((sums[counts > 0] / counts[counts > 0]).tolist(), counts[counts > 0].tolist())


class Budget(NamedTuple):
    # What the bound may still grow by, and what each further machine label adds to that.
    left: float
    per_label: float
    # The same for each watched class.
    misses_left: tuple[float, ...] = ()
    # The most that expected charges may take, however much is left.
    spendable: float = np.inf
    # The images that are expected later, for which savings can buy a lower bet.
    later: int = 0


@dataclass(frozen=True)
class Plan:
    bets: list[float]
    checks: float
    # An image whose error rate is above n of these has the nth chance.
    _rates: Floats
    _chances: Floats
    # Of the checks, those that are expected only because the sweep may end early.
    fallback: float = 0

    def chances(self, error_rates: Floats) -> Floats:
        return self._chances[np.searchsorted(self._rates, error_rates)]


def doubts_in(confidence: NDArray[np.floating[Any]], left_out_nw: NDArray[np.floating[Any]]) -> Floats:
    """The chance of an error, or FOR_PEOPLE. `left_out_nw` is of the watched classes that labels lack."""
    doubts: Floats = np.where(
        (left_out_nw >= _LIKELY_MISS).any(1), FOR_PEOPLE, 1 - confidence.astype(np.float64)
    )
    return doubts


def is_rare(goal: Goal, classes: Ints) -> Marks:
    """Only a person's label counts as finding an image of such a class, and there are few to give."""
    marks = np.zeros(len(classes), np.bool_)
    for named in goal.watched:
        has_it = goal.has(classes, named)
        marks |= has_it & (has_it.sum() < _RARE * goal.error_rate * len(classes))
    return marks


def plan_within(rates: Floats, counts: Floats, budget: Budget, bets: list[float]) -> Plan | None:
    """For a sweep whose fees are paid. None if the budget cannot hold."""
    tries = (*((hope, _COIN_MARGIN) for hope in _HOPES), (0, -_COIN_MARGIN))
    return next(filter(None, (_plan(rates, counts, budget, bets, *terms) for terms in tries)), None)


def plan_until_an_error(rates: Floats, counts: Floats, bets: list[float]) -> Plan:
    """The fewest checks that the bet allows, the surest images first, with nothing kept for a charge.

    The first error found then ends the sweep. All before it is covered, and people answer the rest.
    """
    chance = float(chance_charging(_CHARGES[-1] / bets[0], bets[0]))
    reached = np.exp(-chance * (np.cumsum(counts * rates) - counts * rates / 2))
    fallback = float((1 - chance) * (1 - reached) @ counts)
    return Plan(bets, chance * counts.sum() + fallback, rates[:0], np.array([chance]), fallback)


def plan_afresh(
    rates: Floats, counts: Floats, budget: Budget, risks: list[float], fees: list[float] | None = None
) -> Plan | None:
    """For a new sweep, with the bets that need the fewest checks."""
    most = budget.left + budget.per_label * counts.sum()
    if most <= 0 or any(left <= 0 for left in budget.misses_left):
        return None
    class_bets = list(map(_bet_for_misses, risks[1:], budget.misses_left))
    class_fees = map(entry_fee, risks[1:], class_bets)
    misses_left = tuple(left - fee for left, fee in zip(budget.misses_left, class_fees, strict=True))
    choices = [
        (budget._replace(left=budget.left - fee, misses_left=misses_left), entry_fee(risks[0], 1) / fee)
        for fee in fees or (most * _FEE_SHARES).tolist()
        if fee >= 1
    ]
    for hope in _HOPES if rates @ counts < _WORTH_HOPING * most and not fees else _HOPES[:1]:
        plans = (_plan(rates, counts, left, [bet, *class_bets], hope, _COIN_MARGIN) for left, bet in choices)
        if best := min(filter(None, plans), key=lambda plan: plan.checks, default=None):
            return best
    return None


def _plan(
    rates: Floats, counts: Floats, budget: Budget, bets: list[float], hope: float, margin: float
) -> Plan | None:
    """Names carry the axis order: p prices, b bins of images."""
    bet, most = bets[0], budget.left + budget.per_label * counts.sum()
    if most <= 0 or any(left <= 0 for left in budget.misses_left):
        return None

    def weighed(charges: Floats) -> Floats:
        weights: Floats = charges * (1 + charges / (_DAUNTING * most))
        return weights

    # One error must not overdraw the budget, unless that is yet to be earned: more checks would earn less.
    largest = _LASTING_SHARE * most if budget.later else np.inf if budget.per_label else _NEARLY_ALL * most
    charges = _CHARGES[::-1] * min(1 / bet, largest / _CHARGES[-1])
    chances = chance_charging(charges, bet)
    # One more check is worth its price where the error rate times the price passes these.
    steps = np.maximum.accumulate(np.diff(chances) / -np.diff(chances * weighed(charges)))
    misses = zip(budget.misses_left, bets[1:], strict=True)
    least = max((float(chance_charging(_MISS_SHARE * left, own)) for left, own in misses), default=0)
    chances = chances.clip(least, 1)
    chosen_pb = np.searchsorted(steps, _PRICES[:, None] * rates)
    checks_p = chances[chosen_pb] @ counts
    expected_p = (chances * weighed(charge(chances, bet)))[chosen_pb] @ (hope * counts * rates)
    left_p = budget.left + budget.per_label * (counts.sum() - checks_p - margin * np.sqrt(checks_p))
    fits_p = expected_p < np.minimum(_SPENDING * left_p, budget.spendable)
    fits_p &= min(budget.later * bet**2 / _HALVING_FEE, _PRICES[-1]) <= _PRICES
    if not fits_p.any():
        return None
    best = int(fits_p.argmax())
    return Plan(bets, float(checks_p[best]), steps / _PRICES[best], chances)


def _bet_for_misses(risk: float, left: float) -> float:
    """That which allows the lowest chance of a check."""

    def least_chance(fee: float) -> float:
        return float(chance_charging(_MISS_SHARE * (left - fee), entry_fee(risk, 1) / fee))

    fees: list[float] = (left * _FEE_SHARES[_FEE_SHARES > 0.2]).tolist()
    return entry_fee(risk, 1) / min(fees, key=least_chance)
