"""Counts what an import comes to, batch by batch, so that a job can go on where it was."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fewlabels_core.pool.ingest.records import Outcome
from fewlabels_worker.runtime.run import Run

MAX_LISTED_PROBLEMS = 1000
TURN_SECONDS = 8
_STATUSES = ("added", "repaired", "duplicate", "ignored", "rejected")
Result = dict[str, Any]


def result_so_far(earlier: Result | None) -> Result:
    return dict.fromkeys((*_STATUSES, "labeled"), 0) | {"problems": []} | copy.deepcopy(earlier or {})


def counted(result: Result | None) -> int:
    return sum(result.get(status, 0) for status in _STATUSES) if result else 0


def note_problem(result: Result, name: str, reason: str) -> None:
    if len(result["problems"]) < MAX_LISTED_PROBLEMS:
        result["problems"].append({"name": name, "reason": reason})


def reported(
    run: Run, batches: Iterable[list[Outcome]], total_given: Callable[[int], int], result: Result
) -> Iterator[None]:
    """The batches follow those that `result` has counted. Yields once each is counted on the job's row."""
    done = first = counted(result)
    started = time.monotonic()
    for outcomes in batches:
        done += len(outcomes)
        for outcome in outcomes:
            result[outcome.status] += 1
            result["labeled"] += outcome.labeled
            if outcome.reason and outcome.status != "ignored":
                note_problem(result, outcome.name, outcome.reason)
        with run.publish() as session:
            run.report(session, done, total_given(done), (done - first) / (time.monotonic() - started))
            run.job(session).result = copy.deepcopy(result)
        yield


def has_given_way(run: Run, steps: Iterable[None]) -> bool:
    """Takes turns with the embedding: a large import runs for long, and labeling should not wait."""
    turn_ends = time.monotonic() + TURN_SECONDS
    for _ in steps:
        if time.monotonic() > turn_ends:
            with run.publish() as session:
                if run.others_are_waiting(session):
                    run.continue_later(session)
                    return True
    return False


def finish(run: Run, result: Result) -> None:
    with run.publish() as session:
        run.report(session, counted(result), counted(result), None)
        run.finish(session, result)
