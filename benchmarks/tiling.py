"""Small animals in large synthetic frames: the whole frame against tiles."""

import io

import numpy as np
import typer

from benchmarks.runs import mean_and_spread
from benchmarks.stand_ins import SPECIES, DataSets, Traps, jpeg
from benchmarks.tables import markdown_table
from fewlabels_core.projects.framing import Framing
from fewlabels_core.settings import load_settings
from fewlabels_ml.encoders import load_encoder
from fewlabels_worker.embedding import background_of, background_size, embed_files
from fewlabels_worker.simulation.datasets import Dataset, Split
from fewlabels_worker.simulation.playing import Simulation

CLASSES = ["empty", *SPECIES]
SIZE, BUDGETS, SEEDS = (1600, 1200), (40, 100), range(4)


def frames(traps: Traps, count: int) -> tuple[list[bytes], list[bool]]:
    """The classes in turn, and whether each animal touches an edge, as about a third do."""
    files, at_edge = [], []
    for number in range(count):
        name, place = CLASSES[number % len(CLASSES)], traps.random.uniform(-0.11, 1.11, 2).clip(0, 1)
        animal = None if name == "empty" else traps.animal(name)
        files.append(jpeg(traps.frame(int(traps.random.integers(99)), animal, place.tolist())))
        at_edge.append(animal is not None and bool(np.isin(place, (0, 1)).any()))
    return files, at_edge


def main(data: DataSets, images: int = 200, tiles: int = 4) -> None:
    settings, rows = load_settings(), []
    encoder = load_encoder(settings.encoder, settings.cache_dir)
    pool, (test, at_edge) = (
        frames(Traps(data, SIZE, 1), images)[0],
        frames(Traps(data, SIZE, 2, "test"), images),
    )
    classes = np.arange(images) % len(CLASSES)
    for name, framing in {
        "the whole frame": Framing(),
        f"{tiles} by {tiles} tiles": Framing(tiles=tiles),
    }.items():
        readers = [[io.BytesIO(file).getvalue for file in files] for files in (pool, test)]
        background = (
            background_of(encoder, readers[0][: background_size(framing)], framing)
            if framing.tiles > 1
            else None
        )
        pool_split, test_split = (
            Split(embed_files(encoder, some, framing, background, blocks=None), classes) for some in readers
        )
        simulation = Simulation(Dataset(CLASSES, pool_split, test_split))
        outcomes = [simulation.play("batchbald", BUDGETS, 10, seed) for seed in SEEDS]
        cells = [[100 * outcome.accuracy(budget) for outcome in outcomes] for budget in BUDGETS]
        cells.append(
            [100 * (o.predictions[BUDGETS[-1]].argmax(1) == classes)[at_edge].mean() for o in outcomes]
        )
        rows.append([name, *map(mean_and_spread, cells)])
    header = [
        "",
        *(f"{budget} labels" for budget in BUDGETS),
        f"of those, the {sum(at_edge)} animals at an edge",
    ]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    typer.run(main)
