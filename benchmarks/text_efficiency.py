"""Accuracy and time for the labels spent on texts: fewlabels, small-text and SetFit, in one run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from benchmarks.runs import mean_and_spread, use_one_thread
from benchmarks.tables import markdown_table
from benchmarks.text_peers import play_setfit, play_small_text
from benchmarks.text_runs import SCHEDULES, played
from fewlabels_core.settings import load_settings
from fewlabels_ml.blocks import MAIN, by_encoder
from fewlabels_worker.simulation.datasets import Dataset, load_dataset
from fewlabels_worker.simulation.playing import Outcome, Simulation


class Contestant(NamedTuple):
    name: str
    seeds: int
    play: Callable[[int], Outcome]


def contestants(pool: str, dataset: Dataset, seeds: int, setfit_seeds: int) -> list[Contestant]:
    budgets, batch = SCHEDULES[pool].budgets, SCHEDULES[pool].batch
    both = np.concatenate([dataset.pool.embeddings, dataset.test.embeddings])
    vectors = by_encoder(both)[MAIN][:, 0].astype(np.float32)

    def ours(data: Dataset, strategy: str, batch: int, seed: int) -> Outcome:
        return Simulation(data).play(strategy, budgets, batch, seed)

    nameless = replace(dataset, name_guesses=None)
    setfit = partial(play_setfit, dataset, load_settings().sentence_encoder, budgets)
    return [
        Contestant("fewlabels", seeds, partial(ours, dataset, "batchbald", batch)),
        # With several labels a text, the names teach nothing anyway.
        Contestant(
            "fewlabels, without the class names",
            0 if dataset.is_multi_label else seeds,
            partial(ours, nameless, "batchbald", batch),
        ),
        Contestant("fewlabels, random picks", seeds, partial(ours, dataset, "random", max(budgets))),
        Contestant("small-text", seeds, partial(play_small_text, dataset, vectors, budgets, batch)),
        Contestant("SetFit", setfit_seeds, setfit),
    ]


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds banking77/, agnews/ and goemotions/.")],
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs, and reuses them.")] = None,
    seeds: int = 2,
    setfit_seeds: int = 1,
) -> None:
    use_one_thread()
    tables = []
    for pool, schedule in SCHEDULES.items():
        rows = []
        for name, count, play in contestants(pool, load_dataset(data / pool), seeds, setfit_seeds):
            if runs := [played(f"{pool} {name} {n}", partial(play, n), resume) for n in range(count)]:
                accuracy = np.array([run.accuracy for run in runs])
                seconds = np.mean([run.processor_seconds for run in runs])
                cells = [f"{each:.1f}" for each in accuracy.mean(0)]
                rows.append([name, *cells, mean_and_spread(accuracy.mean(1)), f"{seconds:.0f}"])
        labels = [f"{budget} labels" for budget in schedule.budgets]
        tables.append(markdown_table([pool, *labels, "mean", "processor seconds"], rows))
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    typer.run(main)
