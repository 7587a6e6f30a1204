"""50 simulated annotators label while every part of an installation is killed, in both set-ups."""

import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy import select

from benchmarks.tables import markdown_table
from fewlabels_core.tables import Job
from tests.faults.crowd import Crowd
from tests.faults.setups import SETUPS, running_setup
from tests.faults.trial import faults_found, kill_at_random, new_project, start_import, wait_until_settled

ANNOTATORS = 50


def class_files(folder: Path) -> list[tuple[str, bytes]]:
    """In a fixed random order."""
    files = [(f"{path.parent.name}/{path.name}", path.read_bytes()) for path in sorted(folder.glob("*/*"))]
    return random.Random(0).sample(files, len(files))


def _column(kind: str, pool: Path, kills: int, seconds_apart: float) -> dict[str, str]:
    files = class_files(pool)
    with tempfile.TemporaryDirectory() as folder, running_setup(kind, Path(folder), {}) as setup:
        project = new_project(setup, files[: len(files) // 2], overlap_share=0.3, overlap_people=3)
        crowd = Crowd(setup, project, ANNOTATORS)
        crowd.pace = 1.5
        start_import(setup, project, files[len(files) // 2 :])
        with crowd.labeling():
            killed = kill_at_random(setup, kills, seconds_apart, seed=0)
            last_kill = time.monotonic()
        wait_until_settled(setup, project, 900)
        settled = time.monotonic() - last_kill
        with setup.backend() as backend, backend.read() as session:
            jobs = Counter(session.scalars(select(Job.state)))
        status = setup.api.get(f"/projects/{project['id']}/status").json()
        return {
            "kills": ", ".join(f"{killed[part]} {part}" for part in setup.parts),
            "labels acknowledged": f"{len(crowd.decisions):,}",
            "requests sent again": f"{crowd.statuses[None] + crowd.statuses[503]:,}",
            **{name: str(count) for name, count in faults_found(setup, project, crowd).items()},
            "jobs in the end": ", ".join(f"{count} {state}" for state, count in jobs.most_common()),
            "images imported and embedded": f"{status['embedded']:,} of {len(files):,}",
            "from the last kill until every job had ended and the ranking was fresh": f"{settled:.0f} s",
        }


def side_by_side(columns: dict[str, dict[str, str]]) -> str:
    names = next(iter(columns.values()))
    return markdown_table(
        ["", *columns], [[name, *(column[name] for column in columns.values())] for name in names]
    )


def main(
    pool: Annotated[Path, typer.Argument(exists=True, help="Holds a folder of images for each class.")],
    kills: int = 100,
    seconds_apart: float = 1.5,
) -> None:
    print(side_by_side({kind: _column(kind, pool, kills, seconds_apart) for kind in SETUPS}))


if __name__ == "__main__":
    typer.run(main)
