"""A stream's accuracy against random selection, its budget through a shift, and the time to its answer."""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.domains import photos_and_sketches
from benchmarks.runs import mean_and_spread
from benchmarks.tables import markdown_table
from fewlabels import Client
from fewlabels_core.queue.streams import Gate
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.space.graph import build_graph
from fewlabels_ml.space.space import build_space
from fewlabels_worker.simulation.datasets import Split, load_dataset
from tests.running import running_fewlabels, wait_until

SEEDS, FIRST_POOL, FIRST_LABELS, BUDGET, REFIT_EVERY = range(4), 300, 30, 0.05, 100


def _play(
    images: Split, test: Split, budget: float, given: NDArray[np.bool_] | None
) -> tuple[float, NDArray[np.bool_]]:
    """The first images are the pool, and the rest arrives. `given` replaces the gate's choice."""
    gate, is_kept, graph = Gate(), np.arange(len(images)) < FIRST_POOL, None
    for start in range(FIRST_POOL, len(images) + REFIT_EVERY, REFIT_EVERY):
        pool, arriving = images.take(np.flatnonzero(is_kept)), slice(start, start + REFIT_EVERY)
        space = build_space(pool.embeddings, graph := build_graph(pool.embeddings, graph))
        rows = np.r_[:FIRST_LABELS, FIRST_POOL : len(pool)]
        model = fit_model(space, Labels(rows, pool.classes[rows], int(images.classes.max()) + 1))
        assert model
        if given is not None:
            is_kept[arriving] = given[arriving]
        elif start < len(images):
            scores = model.judge_with_bald(space, images.embeddings[arriving])[1]
            is_kept[arriving] = [gate.admits(score, budget) for score in scores.tolist()]
    assert model
    return 100 * float(np.mean(model.predict_new(space, test.embeddings).argmax(1) == test.classes)), is_kept


def _row(name: str, streams: list[tuple[Split, Split]], budget: float) -> tuple[list[str], NDArray[np.bool_]]:
    gated, at_random, kept = [], [], []
    for seed, (images, test) in enumerate(streams):
        accuracy, is_kept = _play(images, test, budget, None)
        shuffled = np.r_[is_kept[:FIRST_POOL], np.random.default_rng(seed).permutation(is_kept[FIRST_POOL:])]
        gated.append(accuracy)
        at_random.append(_play(images, test, budget, shuffled)[0])
        kept.append(is_kept[FIRST_POOL:])
    cells = [
        f"{len(kept[0]):,}",
        f"{budget:.0%}",
        f"{np.mean(kept):.1%}",
        *map(mean_and_spread, (gated, at_random)),
    ]
    return [name, *cells], np.array(kept)


def _latency(dataset: Path, calls: int) -> str:
    files = [
        path for path in sorted((dataset / "test").rglob("*.*"), key=lambda path: path.name) if path.is_file()
    ]
    with (
        tempfile.TemporaryDirectory() as data,
        running_fewlabels(Path(data), dataset / "test") as server,
        Client(server.url, server.token) as client,
    ):
        project = next(client.projects())["id"]
        client.call("PATCH", f"/projects/{project}", {"auto_train": False})
        wait_until(lambda: client.status(project)["embedded"] == len(files), 900)
        table = Path(data, "labels.csv")
        table.write_text(
            "".join(f"{path.parent.name}/{path.name},{path.parent.name}\n" for path in files[:100])
        )
        client.import_labels(project, table)
        wait_until(lambda: not client.status(project)["model_stale"])
        seconds, queued = [], 0
        for path in sorted((dataset / "pool").rglob("*.*"), key=lambda path: path.name)[: calls + 1]:
            started = time.perf_counter()
            queued += client.stream(project, path.name, path.read_bytes())["queued"]
            seconds.append(time.perf_counter() - started)
    median, p95, slowest = 1000 * np.percentile(seconds[1:], (50, 95, 100))
    return (
        f"Over HTTP, in {calls} calls one after another to a pool of {len(files):,}, of which {queued} were "
        f"queued and embedded meanwhile: median {median:.0f} ms, p95 {p95:.0f} ms, slowest {slowest:.0f} ms."
    )


def main(data: Path, length: int = 2000, calls: int = 300) -> None:
    rows, randoms = [], [np.random.default_rng(seed) for seed in SEEDS]
    for name in ("eurosat", "cifar10"):
        dataset = load_dataset(data / name)
        orders = (random.permutation(len(dataset.pool))[: FIRST_POOL + length] for random in randoms)
        rows.append(_row(name, [(dataset.pool.take(order), dataset.test) for order in orders], BUDGET)[0])
    photos, sketches = photos_and_sketches(data / "pacs")
    both = Split(
        np.concatenate([photos.embeddings, sketches.embeddings]),
        np.concatenate([photos.classes, sketches.classes]),
    )
    shifting = [
        np.r_[random.permutation(len(photos)), len(photos) + random.permutation(len(sketches))]
        for random in randoms
    ]
    row, kept = _row(
        "PACS: photos, then sketches", [(both.take(o[:-400]), both.take(o[-400:])) for o in shifting], BUDGET
    )
    header = ["stream", "images", "budget", "queued", "accuracy, by BALD", "as many at random"]
    print(markdown_table(header, [*rows, row]), end="\n\n")
    stretches = list(itertools.pairwise(range(0, kept.shape[1] + 1, 200)))
    shares = [f"{kept[:, first:last].mean():.1%}" for first, last in stretches]
    names = [
        f"{'photos' if last <= len(photos) - FIRST_POOL else 'sketches'} to {last:,}" for _, last in stretches
    ]
    print(markdown_table(["PACS", *names], [["queued", *shares]]), end="\n\n")
    print(_latency(data / "eurosat", calls))


if __name__ == "__main__":
    typer.run(main)
