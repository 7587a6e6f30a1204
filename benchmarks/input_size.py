"""What a smaller input costs in accuracy: the same images and seeds at each size."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.runs import Run, Schedule, play_all
from benchmarks.tables import markdown_table
from fewlabels_core.settings import load_settings
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.datasets import Dataset, embed_split, labeled_files

SIZES = 224, 168
SCHEDULE = Schedule((40, 100, 200, 300), 20)


def _part_of(root: Path, size: int, pool_images: int, test_images: int) -> Dataset:
    """The files are in the order of their hashes, so the first are a random part."""
    pool, test = labeled_files(root / "pool")[:pool_images], labeled_files(root / "test")[:test_images]
    names, cache = sorted({file.class_name for file in pool + test}), EmbeddingCache(load_settings(), size)
    return Dataset(names, embed_split(pool, names, cache), embed_split(test, names, cache))


def main(
    datasets: Annotated[list[Path], typer.Argument(exists=True, help="Each holds pool/ and test/.")],
    pool_images: int = 2000,
    test_images: int = 1000,
    seeds: int = 4,
) -> None:
    pools = {
        f"{root.name} {size}": _part_of(root, size, pool_images, test_images)
        for root in datasets
        for size in SIZES
    }
    runs = [Run(pool, SCHEDULE, "batchbald", seed) for pool in pools for seed in range(seeds)]
    scores = play_all(runs, pools.__getitem__, None)
    means = np.reshape([scores[run].accuracy for run in runs], (len(datasets), len(SIZES), -1)).mean(2)
    named = zip([*(root.name for root in datasets), "mean"], [*means, means.mean(0)], strict=True)
    rows = [[name, f"{usual:.1f}", f"{less:.1f}", f"{less - usual:+.1f}"] for name, (usual, less) in named]
    print(markdown_table(["accuracy", *(f"{size} pixels" for size in SIZES), "difference"], rows))


if __name__ == "__main__":
    typer.run(main)
