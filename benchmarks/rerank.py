"""From a label being stored to a lease being served from the ranking that accounts for it."""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.serving import SimulatedAnnotator, serving_a_copy, worker
from benchmarks.tables import markdown_table

HEADER = ["images", "classes", "labels", "median", "slowest", "first after a start", "rank worker's memory"]


def rerank_row(data: Path, rounds: int) -> list[str]:
    with serving_a_copy(data) as (running, project):
        ranker = worker(running, "rank")
        annotator = SimulatedAnnotator(running, project, "simulated")
        leased, waits, memory = annotator.lease(), [], 0
        for _ in range(1 + rounds):
            annotator.label(leased)
            stored, version = time.perf_counter(), leased["model_version"]
            while (status := annotator.status())["model_stale"]:
                if status["notice"]:
                    raise RuntimeError(status["notice"])
                memory = max(memory, ranker.memory_info().rss)
                time.sleep(0.02)
            leased = annotator.lease()
            waits.append(time.perf_counter() - stored)
            if leased["model_version"] <= version or leased["items"][0]["picked_by"] == "unranked":
                raise RuntimeError(f"this did not come from a new ranking: {leased}")
            time.sleep(np.random.default_rng().uniform(0.1, 0.2))  # out of step with the broker's polling
    sizes = (project["images"], len(project["classes"]), project["labeled"])
    times = (np.median(waits[1:]), max(waits[1:]), waits[0])
    return [*(f"{size:,}" for size in sizes), *(f"{time:.2f} s" for time in times), f"{memory / 1e9:.1f} GB"]


def rerank_table(folders: list[Path], rounds: int = 15) -> str:
    return markdown_table(HEADER, [rerank_row(data, rounds) for data in folders])


def main(
    data: Annotated[list[Path], typer.Argument(exists=True, help="Folders made by benchmarks.large_pool.")],
    rounds: int = 15,
) -> None:
    print(rerank_table(data, rounds))


if __name__ == "__main__":
    typer.run(main)
