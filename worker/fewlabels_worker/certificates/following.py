"""Brings a project's certificates up to date with its labels and its newest model."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from fewlabels_core.certificates.certificates import cover_key, granted_key
from fewlabels_core.certificates.checks import Check
from fewlabels_core.certificates.judging import judge
from fewlabels_core.certificates.ledger import OPEN, Facts, Goal, Ints, Ledger, Marks
from fewlabels_core.certificates.steering import Candidates, Step, labels_to_teach, lessons_of, steer
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.storage.arrays import Arrays, read_arrays, write_arrays
from fewlabels_core.storage.integrity import DamagedFile
from fewlabels_core.tables import Certificate, new_id
from fewlabels_ml.ranking import Model
from fewlabels_worker.certificates.evidence import Evidence
from fewlabels_worker.certificates.files import Book, differ, read_book
from fewlabels_worker.models.guesses import guesses_for
from fewlabels_worker.models.project_state import ProjectState
from fewlabels_worker.runtime.run import Run

_FEWEST_OFFERED = 20
_SUSPENDED = "Answers to its spot checks were taken back or changed, so its machine labels are withdrawn."


@dataclass
class Update:
    # As it was read.
    certificate: Certificate
    columns: dict[str, Any]
    is_asking: bool
    # The position from which its checks are dropped.
    cut: int | None = None
    # New checks: the position, the image's number, the label's code and the chance.
    drawn: list[tuple[int, int, int, float]] = field(default_factory=list)
    # The images of the ledger's new entries, or -1 where no coin was tossed, and its whole length.
    entered: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    length: int = 0
    # The images that get their machine label now.
    granted: Ints = field(default_factory=lambda: np.empty(0, np.int64))


@dataclass
class Follower:
    run: Run
    evidence: Evidence
    state: ProjectState
    model: Model | None
    model_version: int
    # The rows that the ranking may pick from, and how many it should, if a certificate decides that.
    wanted: tuple[Marks, int] | None = None

    def __post_init__(self) -> None:
        # By image number: the machine labels of the certificates so far, and their errors at most.
        self._taken, self._errors = np.zeros(len(self.evidence.answers), np.bool_), 0

    def updates(self) -> list[Update]:
        """A later certificate counts on what the earlier ones hold now."""
        updates = []
        for certificate in self.evidence.certificates:
            try:
                has_ledger = certificate.tolerated_errors is None
                updates.append(self._swept(certificate) if has_ledger else self._as_a_whole(certificate))
            except DamagedFile as damaged:
                report_damage(self.run.backend, damaged.key)
                break
        return updates

    def _granted(self, certificate: Certificate) -> Arrays:
        return read_arrays(self.run.backend.blobs, granted_key(certificate)) if certificate.granted_id else {}

    def _as_a_whole(self, certificate: Certificate) -> Update:
        checks, verdict = self.evidence.checks[certificate.id], certificate.verdict or {}
        errors, state = sum(check.is_random and not check.agrees for check in checks), certificate.state
        holds = errors <= (certificate.tolerated_errors or 0)
        columns = {
            "verdict": verdict | {"changed_answers": max(0, errors - verdict["errors"])},
            "first_open": 0,
        }
        if holds:
            self._taken[self._granted(certificate)["numbers"]] = True
            self._errors += verdict["wrong_at_most"]
        if holds == (state == "suspended"):
            columns |= {
                "state": "granting" if holds else "suspended",
                "reason": None if holds else _SUSPENDED,
            }
        return Update(certificate, columns, not holds and any(check.is_open for check in checks))

    def _swept(self, certificate: Certificate) -> Update:
        evidence, blobs = self.evidence, self.run.backend.blobs
        goal, old = (
            evidence.goal(certificate),
            read_book(blobs, evidence.taxonomy, evidence.book, certificate),
        )
        earlier, checks = self._granted(certificate), evidence.checks[certificate.id]
        was_granted = np.zeros(len(evidence.answers), np.bool_)
        was_granted[earlier.get("numbers", [])] = True
        is_open = evidence.answers == OPEN
        facts = Facts(
            evidence.answers_at(certificate.level),
            evidence.verdicts(certificate, old.ledger.guesses.classes),
            was_granted,
            int((is_open & self._taken).sum()),
            self._errors,
        )
        is_due = is_open & ~self._taken
        is_due[evidence.project.pool.without_vector] = False
        is_due[len(is_due) if certificate.standing else certificate.image_count :] = False
        ledger, forecast = old.ledger, certificate.forecast
        if not certificate.stopped:
            ledger, forecast = self._steered(goal, certificate.level, ledger, facts, is_due)
        elif (certificate.verdict or {}).get("is_cut") is None:
            ledger = ledger.cut_at(judge(goal, ledger, facts).covered)
        book = old.continued(ledger, self.model_version)
        verdict = judge(goal, ledger, facts.with_entries(len(ledger) - len(old.ledger)))
        granted = book.machine_labels(verdict.granted)
        is_due[granted["numbers"]] = False
        checks = [check for check in checks if ledger.live[check.position]]
        if certificate.stopped:
            is_done = not (ledger.live[verdict.covered :].any() and any(check.is_open for check in checks))
        else:
            is_done = not is_due.any()

        update = self._with_draws(certificate, old, book)
        columns = update.columns
        stored = read_arrays(blobs, cover_key(certificate)) if certificate.cover_id else old.arrays()
        if differ(stored, arrays := book.arrays()):
            columns["cover_id"] = new_id()
            write_arrays(blobs, cover_key(_named(certificate, columns)), arrays)
        if is_done or certificate.granted_id:
            self._taken[granted["numbers"]], self._errors = True, self._errors + verdict.wrong_at_most
            if not certificate.granted_id or differ(earlier, granted):
                columns["granted_id"] = new_id()
                update.granted = granted["numbers"][~was_granted[granted["numbers"]]].astype(np.int64)
                write_arrays(blobs, granted_key(_named(certificate, columns)), granted)
        waiting = [check.position for check in checks if check.is_open]
        if certificate.stopped or is_done:
            forecast = _forecast(0, 0 if is_done else len(waiting), 0 if is_done else len(waiting), False)
        columns |= {
            "state": "granting" if is_done else "auditing",
            "forecast": forecast,
            "first_open": min(waiting, default=len(old.ledger)),
            "verdict": _counted(checks)
            | {
                "expected_more": (forecast or {}).get("audits", 0),
                "covered": verdict.covered,
                "covered_sample": verdict.sample,
                "covered_errors": verdict.errors,
                "unanswered": len(verdict.granted),
                "out_of": verdict.out_of,
                "wrong_at_most": verdict.wrong_at_most,
                "other_errors": facts.other_errors if goal.scope == "pool" else 0,
                "unchecked": verdict.unchecked,
                "missed": [asdict(each) for each in verdict.missed],
            }
            | ({"is_cut": True} if certificate.stopped else {}),
        }
        is_standing = certificate.standing and not certificate.stopped
        update.is_asking = not is_done or (is_standing and not evidence.project.pool.without_vector)
        if not update.is_asking:
            self.wanted = None
        return update

    def _steered(
        self, goal: Goal, level: int | None, ledger: Ledger, facts: Facts, is_due: Marks
    ) -> tuple[Ledger, dict[str, Any]]:
        state, due = self.state, int(is_due.sum())
        rows = np.flatnonzero(is_due[state.pool.numbers])
        if self.model is None:
            return ledger, _forecast(0, 0, due, True)
        if is_due[ledger.guesses.items[judge(goal, ledger, facts).granted]].sum() == due:
            self.wanted = state.pool.marked([]), 0
            return ledger, _forecast(0, 0, 0, False)
        guesses = guesses_for(
            self.model, state.pool.space, rows, state.readout, self.evidence.book, goal.watched, level
        )
        guesses = guesses._replace(items=state.pool.numbers[rows])
        is_taught = len(state.labels.rows) >= labels_to_teach(state.readout.taxonomy.count_at(level))
        candidates = Candidates(
            guesses, state.available[rows], ~state.leased[rows], is_taught and len(rows) == due
        )
        room = _FEWEST_OFFERED + len(state.pending)
        step = steer(goal, ledger, facts, candidates, room, self.evidence.next_try, np.random.default_rng())
        ledger, wanted = step.ledger, step.wanted
        if is_taught:
            lessons = lessons_of(step, guesses)
            ledger, wanted = ledger.with_lessons(lessons), lessons.items
        self.wanted = state.pool.marked(wanted), step.room
        return ledger, _forecast_of(step, due, len(rows))

    def _with_draws(self, certificate: Certificate, old: Book, book: Book) -> Update:
        ledger, count = book.ledger, len(old.ledger)
        new = count + np.flatnonzero(ledger.checked[count:])
        parts = new, ledger.guesses.items[new], ledger.guesses.classes[new], ledger.chances[new]
        columns: dict[str, Any] = {"sweeps": [sweep._asdict() for sweep in ledger.sweeps]}
        if len(ledger) > count:
            columns["model_version"] = self.model_version
        for sweep in ledger.sweeps[len(old.ledger.sweeps) :]:
            columns |= {"try_number": sweep.try_number, "risk": (certificate.risk or 0) + sweep.risk}
        dropped = np.flatnonzero(old.ledger.live & ~ledger.live[:count])
        return Update(
            certificate,
            columns,
            is_asking=False,
            cut=min(dropped.tolist(), default=None) if count else 0,
            drawn=list(zip(*(part.tolist() for part in parts), strict=True)),
            entered=np.where(ledger.chances[count:] < 1, ledger.guesses.items[count:], -1),
            length=len(ledger),
        )


def _named(certificate: Certificate, columns: dict[str, Any]) -> Certificate:
    ids = {name: columns.get(name) for name in ("cover_id", "granted_id")}
    return Certificate(project_id=certificate.project_id, **ids)


def _forecast(covered: int, audits: int, decisions: int, teaching: bool) -> dict[str, Any]:
    return {"covered": covered, "audits": audits, "decisions": decisions, "teaching": teaching}


def _forecast_of(step: Step, due: int, seen: int) -> dict[str, Any]:
    """Images that are not embedded yet are taken to be like the others."""
    decisions = round(step.decisions * due / seen) if seen else due
    return _forecast(due - decisions + step.checks, step.checks, decisions, step.is_teaching)


def _counted(checks: list[Check]) -> dict[str, int]:
    answered = [check for check in checks if check.is_random and not check.is_open]
    errors = sum(not check.agrees for check in answered)
    withheld = errors - sum(check.is_dissent for check in answered)
    return {"answered": len(answered), "errors": errors, "withheld": withheld}
