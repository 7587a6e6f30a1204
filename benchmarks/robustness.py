"""The default strategy against random picks, on harder pools."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks import hard_pools
from benchmarks.label_efficiency import SEEDS, TEN_CLASSES, TITLES
from benchmarks.runs import Run, Schedule, Score, mean_and_spread, play_all
from benchmarks.tables import markdown_table
from fewlabels_core.settings import load_settings
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.datasets import Dataset, load_dataset

SETS, STRATEGIES = ("cifar10", "eurosat"), ("batchbald", "random")
MANY_LABELS = Schedule((2000,), 100)
# Long enough for random picks to find the rarest class.
SEARCH = Schedule((1000,), 1000)
# Pools that each seed derives anew.
_SEEDED = ("imbalanced", "mislabeled")


def pool_maker(data: Path) -> Callable[[str], Dataset]:
    embeddings = EmbeddingCache(load_settings())
    whole = cache(lambda name: load_dataset(data / name, embeddings))

    def make(pool: str) -> Dataset:
        name, change, *seed = pool.split("-")
        [other] = set(SETS) - {name}
        makers: dict[str, Callable[[Dataset], Dataset]] = {
            "whole": lambda dataset: dataset,
            "once": hard_pools.first_images,
            "tripled": lambda dataset: hard_pools.tripled(dataset, data / name, embeddings),
            "imbalanced": lambda dataset: hard_pools.imbalanced(dataset, int(seed[0])),
            "mislabeled": lambda dataset: hard_pools.mislabeled(dataset, int(seed[0])),
            "junk": lambda dataset: hard_pools.with_junk(dataset, whole(other).pool.embeddings),
        }
        return makers[change](whole(name))

    return make


def _accuracy(score: Score) -> float:
    return float(np.mean(score.accuracy))


def _balanced_accuracy(score: Score) -> float:
    return float(np.mean(score.balanced_accuracy))


def _batches_with_copies(score: Score) -> float:
    return sum(len({row % hard_pools.TRIPLED_IMAGES for row in rows}) < len(rows) for rows in score.batches)


def _labels_to_find_every_class(score: Score) -> float:
    """Infinite if the run never found one of the ten."""
    first_seen = np.unique(score.answers, return_index=True)[1]
    return float(first_seen.max() + 1 if len(first_seen) == 10 else np.inf)


ROWS: list[tuple[str, str, Schedule, Callable[[Score], float]]] = [
    ("2,000 images: accuracy", "once", TEN_CLASSES, _accuracy),
    ("the same, each three times: accuracy", "tripled", TEN_CLASSES, _accuracy),
    ("… batches of 10 with two copies, out of 20", "tripled", TEN_CLASSES, _batches_with_copies),
    ("imbalanced 100 to 1: balanced accuracy", "imbalanced", TEN_CLASSES, _balanced_accuracy),
    ("… labels to find every class", "imbalanced", TEN_CLASSES, _labels_to_find_every_class),
    ("10% wrong labels: accuracy", "mislabeled", TEN_CLASSES, _accuracy),
    ("20% junk: accuracy", "junk", TEN_CLASSES, _accuracy),
    ("2,000 labels: accuracy", "whole", MANY_LABELS, _accuracy),
]


def robustness_table(data: Path, resume: Path | None) -> str:
    def runs(column: tuple[str, str], change: str, schedule: Schedule, measure: object) -> list[Run]:
        name, strategy = column
        if measure is _labels_to_find_every_class and strategy == "random":
            schedule = SEARCH
        pools = [f"{name}-{change}" + (f"-{seed}" if change in _SEEDED else "") for seed in range(SEEDS)]
        return [Run(pool, schedule, strategy, seed) for seed, pool in enumerate(pools)]

    columns = [(name, strategy) for name in SETS for strategy in STRATEGIES]
    every_run = [run for row in ROWS for column in columns for run in runs(column, *row[1:])]
    scores = play_all(every_run, pool_maker(data), resume)
    rows = []
    for title, change, schedule, measure in ROWS:
        cells = [runs(column, change, schedule, measure) for column in columns]
        rows.append([title, *(mean_and_spread([measure(scores[run]) for run in cell]) for cell in cells)])
    return markdown_table(["pool", *(f"{TITLES[name]}, `{strategy}`" for name, strategy in columns)], rows)


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds cifar10/ and eurosat/.")],
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs, and reuses them.")] = None,
) -> None:
    print(robustness_table(data, resume))


if __name__ == "__main__":
    typer.run(main)
