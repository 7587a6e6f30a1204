"""What a certificate is to show, and what it has committed to so far. Items are images, by number."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.certificates.martingale import Floats
from fewlabels_core.tables.certificates import Scope

Ints = NDArray[np.int64]
Marks = NDArray[np.bool_]
# In place of a class. WITHHELD is an answer that a check cannot count, or an image that nobody can be shown.
NO_CLASS, WITHHELD, OPEN = -1, -2, -3
# The doubt about an image that gets no machine label.
FOR_PEOPLE = 1.0


@dataclass(frozen=True)
class Goal:
    error_rate: float
    confidence: float
    scope: Scope = "machine-labels"
    standing: bool = False
    # Classes that must not be missed, and the share of each that may be missed even so.
    watched: tuple[int, ...] = ()
    missed_share: float = 0.1
    # Which of these labels have a class. In a tree, or among several labels, that takes more than equality.
    has: Callable[[Ints, int], Marks] = field(default=np.equal, compare=False)

    def risks(self, risk: float) -> list[float]:
        """A sweep's risk, divided among its bounds: on all errors, then on each watched class's misses."""
        return [risk / 2, *(risk / 2 / len(self.watched) for _ in self.watched)] if self.watched else [risk]


class Guesses(NamedTuple):
    items: Ints
    # Codes: equal ones are the same label.
    classes: Ints
    # The chance of an error, as the model sees it.
    doubts: Floats

    def take(self, which: Ints | Marks | slice) -> "Guesses":
        return Guesses(self.items[which], self.classes[which], self.doubts[which])

    def followed_by(self, more: "Guesses") -> "Guesses":
        return Guesses._make(map(np.concatenate, zip(self, more, strict=True)))


NO_GUESSES = Guesses(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


class Sweep(NamedTuple):
    """A run of entries under one martingale for each bound. Its bets are fixed before its first coin."""

    try_number: int
    risk: float
    bets: list[float]
    start: int


@dataclass(frozen=True)
class Ledger:
    """Entries are only ever appended. Each is a guess, its chance of a check, and how the coin fell."""

    guesses: Guesses = NO_GUESSES
    chances: Floats = field(default_factory=lambda: np.empty(0))
    checked: Marks = field(default_factory=lambda: np.empty(0, np.bool_))
    # False for the end of a sweep that was given up, which counts for nothing.
    live: Marks = field(default_factory=lambda: np.empty(0, np.bool_))
    sweeps: tuple[Sweep, ...] = ()
    # The guesses for the images that were ranked for people. Only calibration reads them.
    lessons: Guesses = NO_GUESSES

    def __len__(self) -> int:
        return len(self.chances)

    @cached_property
    def stretches(self) -> list[tuple[Sweep, slice]]:
        ends = [*(sweep.start for sweep in self.sweeps[1:]), len(self)]
        return [(sweep, slice(sweep.start, end)) for sweep, end in zip(self.sweeps, ends, strict=False)]

    def with_entries(self, guesses: Guesses, chances: Floats, checked: Marks) -> "Ledger":
        return replace(
            self,
            guesses=self.guesses.followed_by(guesses),
            chances=np.concatenate([self.chances, chances]),
            checked=np.concatenate([self.checked, checked]),
            live=np.concatenate([self.live, np.ones_like(checked)]),
        )._without_lessons(guesses.items)

    def with_lessons(self, guesses: Guesses) -> "Ledger":
        guesses = guesses.take(guesses.doubts < FOR_PEOPLE)
        return replace(self, lessons=self._without_lessons(guesses.items).lessons.followed_by(guesses))

    def cut_at(self, length: int) -> "Ledger":
        return replace(self, live=self.live & (np.arange(len(self)) < length))

    def _without_lessons(self, items: Ints) -> "Ledger":
        return replace(self, lessons=self.lessons.take(~np.isin(self.lessons.items, items)))


@dataclass(frozen=True)
class Facts:
    """What people have said."""

    # By item: a class, or one of the three codes.
    answers: Ints
    # By entry: the same, where only what a check may count is an answer.
    verdicts: Ints
    # By item: whether it was given this certificate's machine label, which an answer may since have replaced.
    granted: Marks
    # Other certificates' machine labels, and how many of those are wrong at most.
    other_labels: int = 0
    other_errors: int = 0

    @cached_property
    def answered(self) -> int:
        return int((self.answers >= NO_CLASS).sum())

    def with_entries(self, count: int) -> "Facts":
        return replace(self, verdicts=np.concatenate([self.verdicts, np.full(count, OPEN)]))


def to_arrays(ledger: Ledger) -> dict[str, NDArray[Any]]:
    def named(guesses: Guesses, prefix: str) -> dict[str, NDArray[Any]]:
        parts = zip(_GUESS_NAMES, guesses, ("i4", "i4", "f4"), strict=True)
        return {prefix + name: np.asarray(part, dtype) for name, part, dtype in parts}

    coins = {"chances": ledger.chances, "checked": ledger.checked, "live": ledger.live}
    return named(ledger.guesses, "") | named(ledger.lessons, "lessons.") | coins


def from_arrays(arrays: Mapping[str, NDArray[Any]], sweeps: tuple[Sweep, ...]) -> Ledger:
    def guesses(prefix: str) -> Guesses:
        items, classes, doubts = (arrays[prefix + name] for name in _GUESS_NAMES)
        return Guesses(items.astype(np.int64), classes.astype(np.int64), doubts.astype(np.float64))

    coins = arrays["chances"], arrays["checked"], arrays["live"]
    return Ledger(guesses(""), *coins, sweeps, guesses("lessons."))


_GUESS_NAMES = ("numbers", "classes", "doubts")
