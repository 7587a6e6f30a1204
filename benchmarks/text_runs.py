"""What the text benchmarks share: the pools' schedules, and results that are kept as they come."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.runs import Schedule
from fewlabels_worker.simulation.playing import Outcome

SCHEDULES = {
    "banking77": Schedule((77, 154, 308, 616), 11),
    "agnews": Schedule((8, 32, 100, 256), 4),
    "goemotions": Schedule((100, 200, 400, 800), 20),
}


class Played(NamedTuple):
    # In percent, for each budget.
    accuracy: list[float]
    processor_seconds: float


def played(name: str, play: Callable[[], Outcome], resume: Path | None) -> Played:
    """A run whose result is in the folder `resume` is not played again."""
    if resume and (path := resume / f"{name}.json").exists():
        return Played(*json.loads(path.read_text()))
    started, outcome = time.process_time(), play()
    accuracy = [100 * outcome.accuracy(budget) for budget in sorted(outcome.predictions)]
    result = Played(accuracy, time.process_time() - started)
    print(f"{name}: {[round(each, 1) for each in accuracy]} in {result[1]:.0f} s", file=sys.stderr)
    if resume:
        resume.mkdir(parents=True, exist_ok=True)
        (resume / f"{name}.json").write_text(json.dumps(result))
    return result
