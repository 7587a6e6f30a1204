"""How long a gallery page takes over HTTP, anywhere in a large pool, before and after certifying it."""

import random
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.serving import SimulatedAnnotator, serving_a_copy, wait_until_idle
from benchmarks.tables import markdown_table
from fewlabels.client import Json
from tests.running import Running, wait_until

PAGE, REPEATS = 120, 20


def _get(running: Running, path: str, /, **params: Any) -> Any:
    return running.api.get(path, params=params or None, timeout=600).raise_for_status().json()


def _row(running: Running, path: str, name: str, filters: dict[str, Any]) -> list[str]:
    started = time.perf_counter()
    total = _get(running, path, **filters)["total"]
    first, waits = time.perf_counter() - started, []
    for _ in range(REPEATS):
        started = time.perf_counter()
        _get(running, path, **filters, limit=PAGE, cursor=random.randrange(max(1, total - PAGE)))
        waits.append(time.perf_counter() - started)
    return [name, f"{total:,}", *(f"{1000 * wait:,.0f} ms" for wait in (np.median(waits), max(waits), first))]


def _certify(running: Running, project: Json) -> str:
    annotator = SimulatedAnnotator(running, project, "simulated annotator")
    made = running.api.post(f"/projects/{project['id']}/certificates", json={"error_rate": 0.05}).json()
    path = f"/certificates/{made['id']}"
    started = time.perf_counter()
    while (certificate := _get(running, path))["state"] != "certified":
        if (leased := annotator.lease())["items"]:
            annotator.label(leased)
        time.sleep(0.1)
    seconds, decisions = time.perf_counter() - started, annotator.picked_by.total()
    granted = certificate["claim"]["machine_labels"]
    return f"Certifying {granted:,} machine labels took {decisions:,} decisions and {seconds:.0f} s."


def _wait_for(running: Running, path: str, **params: str) -> float:
    started = time.perf_counter()
    wait_until(lambda: not _get(running, path, **params)["stale"], seconds=1800, what=path)
    return time.perf_counter() - started


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Made by benchmarks.large_pool.")],
    whole: Annotated[bool, typer.Option(help="Also what needs the map.")] = False,
    certify: Annotated[bool, typer.Option(help="Also the machine labels of a certificate.")] = False,
) -> None:
    with serving_a_copy(data) as (running, project):
        base, named = f"/projects/{project['id']}", project["classes"][0]
        path = f"{base}/images"
        notes = [f"Predictions for the pool took {_wait_for(running, f'{base}/grid'):.0f} s."]
        cases: dict[str, dict[str, Any]] = {
            "no filter": {},
            "a label": {"class_id": named["id"]},
            "a prediction, under 90% sure": {"predicted_class_id": named["id"], "max_confidence": 0.9},
            "least sure first": {"order": "least-sure"},
            "a folder in the path": {"path": f"{named['name']}/"},
            "text in every path": {"path": ".png"},
        }
        if whole:
            notes.append(f"The map took {_wait_for(running, path, set='outliers'):.0f} s.")
            cases["a lasso"] = {"lasso": "0.1,0.1,0.9,0.2,0.5,0.9"}
            cases["near-duplicates"] = {"set": "duplicates"}
            cases["similar images"] = {"similar_to": _get(running, path)["items"][0]["id"]}
        rows = [_row(running, path, name, filters) for name, filters in cases.items()]
        if certify:
            notes.append(_certify(running, project))
            _wait_for(running, f"{base}/grid")
            wait_until_idle(running)
            machine = {"source": "model", "order": "least-sure"}
            rows.append(_row(running, path, "machine labels, least sure first", machine))
    header = [
        f"a page of {PAGE}, in {project['images']:,} images",
        "found",
        "median",
        f"slowest of {REPEATS}",
    ]
    print(f"{markdown_table([*header, 'first'], rows)}\n\n{' '.join(notes)}")


if __name__ == "__main__":
    typer.run(main)
