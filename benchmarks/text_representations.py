"""What each encoder of texts gives alone, and what it adds beside the sentence encoder."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.runs import use_one_thread
from benchmarks.tables import markdown_table
from benchmarks.text_runs import SCHEDULES, played
from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.settings import MULTILINGUAL, SENTENCE
from fewlabels_ml.blocks import side_by_side
from fewlabels_worker.embedding import PART_NAMES
from fewlabels_worker.simulation.datasets import Dataset, load_dataset
from fewlabels_worker.simulation.playing import Outcome, Simulation

# The smallest of each family.
LANGUAGE_MODELS = ("distilbert/distilbert-base-uncased", "distilbert/distilgpt2", "google-t5/t5-small")
SEEDS = 3


class Pool:
    def __init__(self, root: Path, resume: Path | None) -> None:
        self._name, self._resume = root.name, resume
        self._embedded = cache(lambda encoder: load_dataset(root, None, [encoder]))

    def accuracy(self, *encoders: str) -> float:
        """Over the budgets and the seeds. Picks are random, so that every row learns from the same labels."""
        simulation, budgets = (
            cache(lambda: Simulation(self._dataset(encoders))),
            SCHEDULES[self._name].budgets,
        )

        def play(seed: int) -> Outcome:
            return simulation().play("random", budgets, max(budgets), seed)

        name = f"{self._name} {'+'.join(encoders).replace('/', '--')}"
        runs = [played(f"{name} {seed}", partial(play, seed), self._resume) for seed in range(SEEDS)]
        return float(np.mean([run.accuracy for run in runs]))

    def _dataset(self, encoders: tuple[str, ...]) -> Dataset:
        first, *_ = parts = [self._embedded(name) for name in encoders]
        pool, test = (
            replace(
                own[0],
                embeddings=side_by_side(
                    {n: each.embeddings for n, each in zip(PART_NAMES, own, strict=False)}
                ),
            )
            for own in ([part.pool for part in parts], [part.test for part in parts])
        )
        return Dataset(first.class_names, pool, test)


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds banking77/, agnews/ and goemotions/.")],
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs, and reuses them.")] = None,
) -> None:
    use_one_thread()
    pools = [Pool(data / name, resume) for name in SCHEDULES]
    alone = [pool.accuracy(SENTENCE) for pool in pools]
    rows = [[f"`{SENTENCE}`", *(f"{each:.1f}" for each in alone), *[""] * len(pools)]]
    for name in (*POOL_ENCODERS, MULTILINGUAL, *LANGUAGE_MODELS):
        own = [f"{pool.accuracy(name):.1f}" for pool in pools]
        added = [pool.accuracy(SENTENCE, name) - base for pool, base in zip(pools, alone, strict=True)]
        rows.append([f"`{name}`", *own, *(f"{round(each, 1) + 0:+.1f}" for each in added)])
    titles = [f"{name}, {how}" for how in ("alone", "adds") for name in SCHEDULES]
    print(markdown_table(["encoder", *titles], rows))


if __name__ == "__main__":
    typer.run(main)
