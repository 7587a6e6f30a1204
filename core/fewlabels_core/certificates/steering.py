"""Decides what people are asked next: doubtful images, which teach, or random checks of the surer ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewlabels_core.certificates.calibration import Calibration, calibrate, uncorrected
from fewlabels_core.certificates.judging import (
    allowed_errors,
    allowed_misses,
    bounds,
    is_machine_label,
    is_miss,
    judge,
)
from fewlabels_core.certificates.ledger import (
    FOR_PEOPLE,
    OPEN,
    Facts,
    Goal,
    Guesses,
    Ints,
    Ledger,
    Marks,
    Sweep,
)
from fewlabels_core.certificates.martingale import Floats, entry_fee, risk_of_try
from fewlabels_core.certificates.planning import (
    DOUBTFUL,
    LEAST_SAVED,
    Budget,
    Outlook,
    Plan,
    is_rare,
    plan_afresh,
    plan_until_an_error,
    plan_within,
)

LABELS_PER_CLASS = 5
# The sweep begins when the doubtful images are fewer than this share of the answers so far.
_TAUGHT_ENOUGH = 0.25
# This share of the decisions so far, or of those to come, is planned at once.
_AHEAD, _MOST_AHEAD = 0.15, 500
# The first checks are spread over all doubts, to show early how far the model can be believed.
_PILOT_CHECKS = 60
# A plan that one error ends is taken if it is expected to need under this share of the checks.
_WORTH_THE_RISK = 0.9
# A standing certificate spends this share of what new images add to its budget, and saves the rest.
_STANDING_SPENDING = 0.6
# It keeps this share of its whole budget for the first errors among later images.
_SAVINGS = 0.15
# It starts a new sweep once this share of its savings pays for a bet this much lower: for fewer checks.
_STANDING_FEE, _STANDING_STEP = 0.6, 0.6
# Below this bet, checks would be too rare to notice drift.
_STANDING_LEAST_BET = 0.015


class Step(NamedTuple):
    ledger: Ledger
    # What the ranking may pick from, the most doubtful first, and how many it should.
    wanted: Ints
    room: int
    # The decisions still to come, and how many of them are random checks.
    decisions: int
    checks: int
    # While this holds, the forecast falls faster than people answer.
    is_teaching: bool


@dataclass(frozen=True)
class Candidates:
    """The images that have no answer, and no machine label from another certificate."""

    guesses: Guesses
    # The ranking may pick these.
    is_rankable: Marks
    # Nobody is looking at a suggestion for these.
    is_free: Marks
    # False while the model has too few labels, or has not seen the whole pool.
    may_begin: bool


def labels_to_teach(class_count: int) -> int:
    return LABELS_PER_CLASS * max(class_count, 2)


def lessons_of(step: Step, guesses: Guesses) -> Guesses:
    """Once a model knows every class, the most doubtful images teach it about as much as any."""
    order = np.argsort(guesses.items)
    return guesses.take(order[np.searchsorted(guesses.items, step.wanted[: step.room], sorter=order)])


@dataclass(frozen=True)
class _Position:
    goal: Goal
    ledger: Ledger
    facts: Facts
    candidates: Candidates

    @cached_property
    def is_waiting(self) -> Marks:
        """By entry: the checks that people have yet to answer."""
        marks: Marks = self.ledger.live & self.ledger.checked & (self.facts.verdicts == OPEN)
        return marks

    @cached_property
    def is_left(self) -> Marks:
        """By candidate: whether it has no entry."""
        return ~np.isin(self.candidates.guesses.items, self.ledger.guesses.items[self.ledger.live])

    @cached_property
    def doubts(self) -> Floats:
        _, classes, doubts = self.candidates.guesses
        return np.where(is_rare(self.goal, classes), FOR_PEOPLE, doubts)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.ledger, self.facts, uncorrected(Outlook.of(self.candidates.guesses.doubts)))

    @cached_property
    def histogram(self) -> tuple[Floats, Floats]:
        outlook = Outlook.of(self.doubts[self.is_left])
        return self.calibration.error_rates(np.array(outlook.doubts)), np.array(outlook.counts, float)

    @cached_property
    def pool_size(self) -> int:
        """The labels that there will be in the end."""
        return self.facts.answered + self.facts.other_labels + len(self.candidates.guesses.items)

    @cached_property
    def pool_budget(self) -> float:
        """What the bound must then stay under."""
        return float(allowed_errors(self.goal, self.facts, self.pool_size)) + 1

    @cached_property
    def budget(self) -> Budget:
        """The checks in flight count with the errors that are expected of them."""
        goal, ledger, facts, guesses = self.goal, self.ledger, self.facts, self.candidates.guesses
        rates = self.calibration.error_rates(ledger.guesses.doubts[self.is_waiting])

        def bound(is_error: Marks, which: int) -> float:
            weights = is_error.astype(float)
            weights[self.is_waiting] = rates if which == 0 else 0
            return float(bounds(goal, ledger, weights, which)[-1])

        if goal.scope == "pool":
            allowed, most, per_label = self.pool_budget, self.pool_budget, 0.0
        else:
            allowed, per_label = goal.error_rate * int(is_machine_label(ledger, facts).sum()), goal.error_rate
            # A bound that holds is under the next whole number, and images that come singly need that room.
            allowed = float(int(allowed) + 1) if goal.standing else allowed
            most = allowed + per_label * self.is_left.sum()
        misses_left = []
        for which, named in enumerate(goal.watched, 1):
            expected = (goal.has(guesses.classes, named) & (self.doubts < FOR_PEOPLE)).sum()
            found = goal.has(facts.answers, named).sum() + max(0, expected - most)
            misses = (
                float(allowed_misses(goal, found)) + 1 - bound(is_miss(goal, ledger, facts, named), which)
            )
            misses_left.append(misses)
        left = allowed - bound(facts.verdicts != ledger.guesses.classes, 0)
        budget = Budget(left, per_label, tuple(misses_left))
        if not goal.standing:
            return budget
        spendable = self._standing_spending(left - allowed + most, most)
        return budget._replace(spendable=spendable, later=len(facts.answers))

    def _standing_spending(self, left: float, allowed: float) -> float:
        """The newest images pay their own way, so that years of good ones cannot hide a drift."""
        items, ledger = self.candidates.guesses.items[self.is_left], self.ledger
        if not len(items):
            return 0
        is_new = ledger.live & ~ledger.checked & (ledger.guesses.items >= items.min())
        spent = self.calibration.error_rates(ledger.guesses.doubts[is_new]).sum()
        earning = _STANDING_SPENDING * self.goal.error_rate
        spendable = min(earning * (len(self.facts.answers) - items.min()) - spent, left - _SAVINGS * allowed)
        return max(float(spendable), earning * len(items) / 2)

    def plan(self, try_number: int) -> tuple["_Position", Plan | None, bool]:
        """Also the position that the plan holds for, and whether it needs a new sweep."""
        risks = self.goal.risks(risk_of_try(try_number, self.goal.confidence))
        sweeps, position = self.ledger.sweeps, self
        if sweeps and (plan := self._within_the_sweep()):
            cheaper = self._with_a_lower_bet(plan, risks) if self.goal.standing else None
            return self, cheaper or plan, bool(cheaper)
        if sweeps and self.is_waiting.any():
            return self, None, False
        if sweeps:
            covered = judge(self.goal, self.ledger, self.facts, self.pool_size).covered
            position = replace(self, ledger=self.ledger.cut_at(covered))
        plan = plan_afresh(*position.histogram, position.budget, risks)
        if plan and (self.goal.standing or position.histogram[1].sum() - plan.checks >= LEAST_SAVED):
            return position, plan, True
        return self, None, False

    def _within_the_sweep(self) -> Plan | None:
        goal, ledger, facts, bets = self.goal, self.ledger, self.facts, self.ledger.sweeps[-1].bets
        plan = plan_within(*self.histogram, self.budget, bets)
        # These earn budget as they go, or have several to keep.
        if goal.scope != "pool" or goal.standing or goal.watched:
            return plan
        is_wrong = (facts.verdicts != ledger.guesses.classes) & ~self.is_waiting
        if bounds(goal, ledger, is_wrong, 0)[-1] >= self.pool_budget:
            return plan
        last = plan_until_an_error(*self.histogram, bets)
        return last if not plan or last.checks < _WORTH_THE_RISK * plan.checks else plan

    def _with_a_lower_bet(self, plan: Plan, risks: list[float]) -> Plan | None:
        fee = min(_STANDING_FEE * self.budget.left, entry_fee(risks[0], _STANDING_LEAST_BET))
        if fee < entry_fee(risks[0], _STANDING_STEP * plan.bets[0]):
            return None
        cheaper = plan_afresh(*self.histogram, self.budget, risks, [fee])
        return cheaper if cheaper and cheaper.checks < plan.checks else None


def steer(
    goal: Goal,
    ledger: Ledger,
    facts: Facts,
    candidates: Candidates,
    room: int,
    try_number: int,
    random: np.random.Generator,
) -> Step:
    """Leaves people at least `room` things to do, as long as any image lacks a label."""
    position, plan, is_new = _Position(goal, ledger, facts, candidates).plan(try_number)
    guesses, is_left, waiting = candidates.guesses, position.is_left, int(position.is_waiting.sum())
    chances = np.ones(len(is_left))
    if plan:
        planned = plan.chances(position.calibration.error_rates(position.doubts))
        chances = np.where(position.doubts < FOR_PEOPLE, planned, 1)
    is_doubtful = is_left & (chances >= DOUBTFUL)
    decisions, checks = waiting + chances[is_left].sum(), waiting + chances[is_left & ~is_doubtful].sum()
    decisions += plan.fallback if plan else 0
    # Coins cannot be taken back, so few are tossed until checks have shown how far to believe the model.
    most_checks = max(room, _ahead(decisions, 2 * int(ledger.checked.sum())))
    room = max(room, _ahead(decisions, facts.answered))
    order = np.argsort(-position.doubts, kind="stable")

    def rankable(among: Marks) -> Ints:
        return guesses.items[order[(among & candidates.is_rankable)[order]]]

    if not ledger.sweeps:
        # Images that are unlike the pool teach little and can wait, unless a watched class may be among them.
        teaches = (guesses.doubts < FOR_PEOPLE) | bool(goal.watched)
        wanted = rankable(is_doubtful & teaches if candidates.may_begin else is_left)
        if len(wanted) > (_TAUGHT_ENOUGH * facts.answered if candidates.may_begin else 0):
            return Step(ledger, wanted, room, round(decisions), round(checks), True)

    places = order[(is_left & candidates.is_free & (chances < 1))[order]][::-1]
    if ledger.checked.sum() < _PILOT_CHECKS:
        sure = int((chances[places] < DOUBTFUL).sum())
        random.shuffle(places[:sure])
    wanted = guesses.items[:0]
    if plan and len(places) and waiting < most_checks:
        ledger = position.ledger
        if is_new:
            sweep = Sweep(try_number, risk_of_try(try_number, goal.confidence), plan.bets, len(ledger))
            ledger = replace(ledger, sweeps=(*ledger.sweeps, sweep))
        checked = random.random(len(places)) < chances[places]
        # The coins after this are never looked at.
        places = places[: int(np.searchsorted(np.cumsum(checked), most_checks - waiting)) + 1]
        ledger = ledger.with_entries(guesses.take(places), chances[places], checked[: len(places)])
        waiting += int(checked[: len(places)].sum())
    if waiting < most_checks and (plan or not waiting):
        is_left = _without_label(position, ledger, is_at_rest=not waiting)
        wanted = rankable(is_left)
        # What the ranking cannot pick is checked for certain.
        others = np.flatnonzero(is_left & ~candidates.is_rankable)[: max(0, room - waiting - len(wanted))]
        ledger = ledger.with_entries(
            guesses.take(others), np.ones(len(others)), np.ones(len(others), np.bool_)
        )
        decisions = max(decisions, len(wanted) + len(others))
    return Step(ledger, wanted, room, round(decisions), round(checks), False)


def _ahead(to_come: float, so_far: int) -> int:
    return min(round(_AHEAD * min(to_come, so_far)), _MOST_AHEAD)


def _without_label(position: _Position, ledger: Ledger, is_at_rest: bool) -> Marks:
    """Those that have no entry, and the entries that the bound turns out not to cover."""
    goal, facts, items = position.goal, position.facts, position.candidates.guesses.items
    is_left = ~np.isin(items, ledger.guesses.items[ledger.live])
    # Elsewhere, more labels may yet earn the budget for those entries.
    is_final = not is_left.any() or (goal.scope == "pool" and not goal.standing)
    if is_at_rest and is_final:
        facts = facts.with_entries(len(ledger) - len(facts.verdicts))
        covered = judge(goal, ledger, facts, position.pool_size).covered
        is_left = ~np.isin(items, ledger.guesses.items[:covered][ledger.live[:covered]])
    return is_left
