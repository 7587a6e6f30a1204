"""From a label being stored to a lease being served from the ranking that accounts for it."""

import csv
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.serving import SimulatedAnnotator, serving_a_copy, wait_until_idle, worker
from benchmarks.tables import markdown_table
from fewlabels.client import Json
from tests.running import Running

Change = Callable[[Running, Json], None]
HEADER = ["images", "classes", "labels", "median", "slowest", "first after a start", "rank worker's memory"]


def _grown(running: Running, project: Json, classes: int, labels: int) -> Json:
    """With more classes that no image has, as in a list of species, and with more true labels."""
    path, names = (
        f"/projects/{project['id']}",
        [f"species {n}" for n in range(len(project["classes"]), classes)],
    )
    if names:
        running.api.post(f"{path}/classes/ensure", json={"names": names}).raise_for_status()
    if (more := labels - project["labeled"]) > 0:
        rows = csv.DictReader(running.api.get(f"{path}/export").text.splitlines())
        lines = [f"{row['sha256']},{row['file_name'].partition('/')[0]}" for row in rows if not row["label"]]
        table = "\n".join(["sha256,label", *lines[:more]]).encode()
        running.api.post(f"{path}/labels/import", files={"file": table}).raise_for_status()
    wait_until_idle(running)
    return dict(running.api.get(path).json())


def _in_a_tree(running: Running, project: Json) -> None:
    """Five classes to a parent, and as many answers again that name only the parent."""
    path, names = f"/projects/{project['id']}", [named["name"] for named in project["classes"]]
    parents = {name: f"parent {index // 5}" for index, name in enumerate(names)}
    paths = [f"{parent} > {name}" for name, parent in parents.items()]
    running.api.post(f"{path}/classes/ensure", json={"paths": paths}).raise_for_status()
    rows = csv.DictReader(running.api.get(f"{path}/export").text.splitlines())
    lines = [
        f"{row['sha256']},{parents[row['file_name'].partition('/')[0]]}" for row in rows if not row["label"]
    ]
    table = "\n".join(["sha256,label", *lines[: project["labeled"]]]).encode()
    running.api.post(f"{path}/labels/import", files={"file": table}).raise_for_status()


def _multi_label(running: Running, project: Json) -> None:
    running.api.patch(f"/projects/{project['id']}", json={"task": "multi-label"}).raise_for_status()


def _after_grid_pages(running: Running, project: Json) -> None:
    """Each class is also known of 24 images of its own."""
    _multi_label(running, project)
    path = f"/projects/{project['id']}"
    for named in project["classes"]:
        images = running.api.get(f"{path}/images", params={"source": "open", "limit": 24}).json()["items"]
        labels = [
            {"image_id": image["id"], "class_ids": [], "absent_class_ids": []}
            | {
                "class_ids" if image["name"].startswith(f"{named['name']}/") else "absent_class_ids": [
                    named["id"]
                ]
            }
            for image in images
        ]
        running.api.post(f"{path}/labels", json={"labels": labels, "via": "grid"}).raise_for_status()


KINDS: dict[str, Change | None] = {
    "one class an image": None,
    "multi-label": _multi_label,
    "multi-label, after a grid page for each class": _after_grid_pages,
    "a tree, half of the answers coarse": _in_a_tree,
}


def rerank_row(
    data: Path, rounds: int, classes: int = 0, labels: int = 0, change: Change | None = None
) -> list[str]:
    with serving_a_copy(data) as (running, served):
        if change:
            change(running, served)
        project = _grown(running, served, classes, labels)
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


def main(
    data: Annotated[list[Path], typer.Argument(exists=True, help="Folders made by benchmarks.large_pool.")],
    rounds: int = 15,
    growth: Annotated[bool, typer.Option(help="Also with more classes, and with more labels.")] = False,
    kinds: Annotated[bool, typer.Option(help="Also with several labels, and with a tree.")] = False,
) -> None:
    if kinds:
        rows = [[name, *rerank_row(data[0], rounds, change=change)] for name, change in KINDS.items()]
        return print(markdown_table(["project", *HEADER], rows))
    sizes = [(0, 0), *([(500, 0), (5000, 0), (0, 10_000), (0, 100_000)] if growth else [])]
    print(markdown_table(HEADER, [rerank_row(folder, rounds, *size) for folder in data for size in sizes]))


if __name__ == "__main__":
    typer.run(main)
