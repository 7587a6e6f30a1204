"""Lease + label over HTTP: one simulated annotator, then a team of them while the pool is being embedded."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.serving import SimulatedAnnotator, cpu_seconds, serving_a_copy, wait_until_idle, worker
from benchmarks.tables import markdown_table
from fewlabels import Client
from fewlabels.files import BATCH_FILES
from tests.running import wait_until

DECISION_SECONDS = 0.3


def decide(annotator: SimulatedAnnotator, seconds: float, pace: float) -> list[float]:
    """How long each lease and its label took together. Decisions start `pace` apart, on average."""
    waits, due = [], time.perf_counter() + random.uniform(0, pace)
    end = due + seconds
    while time.perf_counter() < end:
        time.sleep(max(0, due - time.perf_counter()))
        started = time.perf_counter()
        annotator.label(annotator.lease())
        waits.append(time.perf_counter() - started)
        due += pace * random.uniform(0.5, 1.5)
    return waits


def _row(case: str, waits: list[float]) -> list[str]:
    return [case, f"{len(waits):,}", *(f"{1000 * wait:.1f} ms" for wait in np.percentile(waits, (50, 99)))]


def latency_table(data: Path, images: Path, annotators: int = 20, seconds: float = 30) -> str:
    files = [(path.name, path.read_bytes()) for path in sorted(images.rglob("*")) if path.is_file()]
    with serving_a_copy(data) as (running, project), Client(running.url, running.token) as client:
        team = [SimulatedAnnotator(running, project, f"simulated {number}") for number in range(annotators)]
        team[0].label(team[0].lease())
        wait_until_idle(running)
        rows = [_row("1 simulated annotator, without a pause", decide(team[0], seconds / 6, 0))]

        for start in range(0, len(files), BATCH_FILES):
            client.upload_images(project["id"], files[start : start + BATCH_FILES])
        wait_until(lambda: team[0].status()["embedded"] > project["images"], what="embedding")
        embedder = worker(running, "embed")
        before, used = team[0].status(), cpu_seconds(embedder)
        team[0].picked_by.clear()
        with ThreadPoolExecutor(annotators) as threads:
            waits = list(threads.map(lambda annotator: decide(annotator, seconds, DECISION_SECONDS), team))
        after, used = team[0].status(), cpu_seconds(embedder) - used
        if after["embedded"] == after["images"] or after["notice"]:
            raise RuntimeError(f"embedding did not run from start to end: {before}, then {after}")
    case = f"{annotators} simulated annotators, {DECISION_SECONDS} s a decision, while embedding"
    rows.append(_row(case, [wait for own in waits for wait in own]))
    unranked = sum(annotator.picked_by["unranked"] for annotator in team) / sum(map(len, waits))
    table = markdown_table([f"{project['images']:,} images", "decisions", "median", "p99"], rows)
    return (
        f"{table}\n\n"
        f"Meanwhile embedding used {used / seconds:.2f} cores, and "
        f"{after['model_version'] - before['model_version']} rankings were published. "
        f"{unranked:.0%} of the images came at random because a ranking had run out."
    )


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Made by benchmarks.large_pool.")],
    images: Annotated[Path, typer.Argument(exists=True, help="Real images, to keep the encoder busy.")],
    annotators: int = 20,
    seconds: float = 30,
) -> None:
    print(latency_table(data, images, annotators, seconds))


if __name__ == "__main__":
    typer.run(main)
