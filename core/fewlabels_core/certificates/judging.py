"""Finds how much of a ledger the answers support. It may be asked at any moment."""

from dataclasses import dataclass

import numpy as np

from fewlabels_core.certificates.ledger import OPEN, WITHHELD, Facts, Goal, Ints, Ledger, Marks
from fewlabels_core.certificates.martingale import Floats, charge, entry_fee

# Keeps 0.29 * 100 from counting as 28.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Missed:
    """A watched class: how many of its images at most have another machine label."""

    named: int
    seen: int
    at_most: int
    found: int
    is_bounded: bool = True


@dataclass(frozen=True)
class Verdict:
    # The longest start of the ledger whose bounds hold, and the entries in it that are machine labels.
    covered: int
    granted: Ints
    wrong_at_most: int
    # What the error rate is a share of.
    out_of: int
    # The random checks in that start, and those that count as errors.
    sample: int
    errors: int
    missed: list[Missed]
    # By sweep: its entries in that start that had no check. With any, it has paid its fees.
    unchecked: list[int]


def bounds(goal: Goal, ledger: Ledger, weights: Floats | Marks, which: int) -> Floats:
    """After each number of entries from 0: the entry fees, and the charges for these errors."""
    steps = np.zeros(len(ledger))
    for sweep, part in ledger.stretches:
        if (counted := ledger.live[part] & ledger.checked[part]).any():
            charges = charge(ledger.chances[part][counted], sweep.bets[which])
            steps[part][counted] = weights[part][counted] * charges
        # A sweep without a machine label has no unseen error.
        if len(unchecked := np.flatnonzero(ledger.live[part] & ~ledger.checked[part])):
            steps[sweep.start + unchecked[0]] += entry_fee(goal.risks(sweep.risk)[which], sweep.bets[which])
    return _so_far(steps)


def is_machine_label(ledger: Ledger, facts: Facts) -> Marks:
    """By entry, if it is covered."""
    items = ledger.guesses.items
    marks: Marks = ledger.live & ~ledger.checked & ((facts.answers[items] == OPEN) | facts.granted[items])
    return marks


def is_miss(goal: Goal, ledger: Ledger, facts: Facts, named: int) -> Marks:
    may_have = goal.has(facts.verdicts, named) | (facts.verdicts <= WITHHELD)
    marks: Marks = may_have & ~goal.has(ledger.guesses.classes, named)
    return marks


def allowed_errors(goal: Goal, facts: Facts, out_of: Floats | float) -> Floats:
    spent = facts.other_errors if goal.scope == "pool" else 0
    allowed: Floats = np.maximum(np.floor(goal.error_rate * out_of + _ROUNDING) - spent, 0)
    return allowed


def allowed_misses(goal: Goal, found: Floats | float) -> Floats:
    allowed: Floats = np.floor(found * goal.missed_share / (1 - goal.missed_share) + _ROUNDING)
    return allowed


def judge(goal: Goal, ledger: Ledger, facts: Facts, pool_size: int | None = None) -> Verdict:
    """A check without an answer counts as an error, so it does not matter which checks people put off.

    With `pool_size`, it looks ahead to when people have labeled all that is not covered.
    """
    classes, is_label = ledger.guesses.classes, is_machine_label(ledger, facts)
    is_unanswered = is_label & (facts.answers[ledger.guesses.items] == OPEN)
    is_check, is_wrong = ledger.live & ledger.checked & (ledger.chances < 1), facts.verdicts != classes
    out_of = _so_far(is_label)
    wrong = _at_most(bounds(goal, ledger, is_wrong, 0), out_of)
    if goal.scope == "pool":
        out_of = facts.answered + facts.other_labels + _so_far(is_unanswered)
        out_of = out_of if pool_size is None else np.full_like(out_of, pool_size)
    holds, watched = wrong <= allowed_errors(goal, facts, out_of), []
    for which, named in enumerate(goal.watched, 1):
        is_missed, has_it = is_miss(goal, ledger, facts, named), goal.has(classes, named)
        missed = _at_most(bounds(goal, ledger, is_missed, which), _so_far(is_label & ~has_it))
        # Machine labels of the class count only beyond all the errors that there may be.
        found = goal.has(facts.answers, named).sum() + (_so_far(is_unanswered & has_it) - wrong).clip(0)
        holds &= missed <= allowed_misses(goal, found)
        watched.append((named, _so_far(is_check & is_missed & (facts.verdicts > WITHHELD)), missed, found))
    covered = int(np.flatnonzero(holds)[-1])
    is_unchecked = (ledger.live & ~ledger.checked)[:covered]
    return Verdict(
        covered,
        granted=np.flatnonzero(is_label[:covered]),
        wrong_at_most=int(wrong[covered]),
        out_of=int(out_of[covered]),
        sample=int(is_check[:covered].sum()),
        errors=int((is_check & is_wrong)[:covered].sum()),
        missed=[
            Missed(named, int(seen[covered]), int(at_most[covered]), int(found[covered]))
            for named, seen, at_most, found in watched
        ],
        unchecked=[int(is_unchecked[part].sum()) for _, part in ledger.stretches],
    )


def _so_far(steps: Floats | Marks) -> Floats:
    return np.concatenate([[0.0], np.cumsum(steps)])


def _at_most(bound: Floats, labels: Floats) -> Floats:
    """Errors are whole, and fewer than the bound."""
    most: Floats = np.minimum(np.ceil(bound) - 1, labels).clip(0)
    return most
