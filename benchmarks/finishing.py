"""`fewlabels simulate --finish`, with its seeds side by side: the human decisions until a pool is labeled."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import torch
import typer

from benchmarks.runs import use_one_thread
from benchmarks.tables import markdown_table
from fewlabels_worker.simulation.datasets import load_dataset
from fewlabels_worker.simulation.finishing import Finished, finish_pool
from fewlabels_worker.simulation.playing import Simulation
from fewlabels_worker.simulation.report import FinishReport

HEADER = (
    "pool",
    "target",
    "decisions, median",
    "90th percentile",
    "spot checks, median",
    "true error",
    "false certificates",
)


@cache
def _simulation(dataset: Path) -> Simulation:
    return Simulation(load_dataset(dataset))


def _finish(dataset: Path, error_rate: float, seed: int) -> Finished:
    return finish_pool(_simulation(dataset), error_rate, 0.95, "batchbald", "head", 10, seed)


def main(datasets: list[Path], seeds: int = 20) -> None:
    rows, spawn = [], multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), spawn, use_one_thread) as processes:
        for dataset in datasets:
            size = len(load_dataset(dataset).pool)
            for rate in (0.05, 0.02):
                runs = list(processes.map(partial(_finish, dataset, rate), range(seeds)))
                report = FinishReport.of(runs, size, rate)
                counts = (
                    f"{count:,.0f}" for count in (report.decisions, report.decisions_p90, report.audits)
                )
                ending = f"{report.error:.2%}", f"{report.false_certificates} of {seeds}"
                rows.append([f"{dataset.name}, {size:,}", f"{rate:.0%}", *counts, *ending])
    print(markdown_table(HEADER, rows))


if __name__ == "__main__":
    typer.run(main)
