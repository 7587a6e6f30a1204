"""From a data set's folder to accuracy by number of labels, over several seeds."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewlabels_core.certificates.ledger import Goal
from fewlabels_core.errors import InvalidInput
from fewlabels_core.settings import load_settings
from fewlabels_core.training.methods import TRAINING_METHODS
from fewlabels_ml.ranking import METHODS, STRATEGIES
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.datasets import Dataset, load_dataset, load_pool
from fewlabels_worker.simulation.finishing import Finished, finish_pool
from fewlabels_worker.simulation.playing import Simulation

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    """In percent. The spread is the standard deviation over seeds."""

    budgets: list[int]
    accuracy: list[float]
    spread: list[float]
    mean: float
    # What `accuracy` is.
    measure: str


def simulate_folder(
    root: Path,
    strategy: str,
    method: str,
    budgets: list[int],
    batch: int,
    seeds: int,
    text_encoders: Sequence[str] = (),
) -> Report:
    _check_name("strategy", strategy, STRATEGIES)
    _check_name("method", method, METHODS)
    cache = EmbeddingCache(load_settings())
    dataset = load_dataset(root, cache, text_encoders)
    _check_fit(method, dataset)
    if max(budgets) > len(dataset.pool):
        raise InvalidInput(
            f"A budget of {max(budgets)} labels is more than the pool's {len(dataset.pool)} "
            f"distinct {dataset.noun}."
        )
    simulation = Simulation(dataset, cache.device)
    runs = []
    for seed in range(seeds):
        log.info("Run %d of %d", seed + 1, seeds)
        outcome = simulation.play(strategy, budgets, batch, seed, method)
        runs.append([outcome.accuracy(budget) for budget in budgets])
    percent = 100 * np.array(runs)
    spread = percent.std(0, ddof=min(1, seeds - 1))
    accuracy, mean = percent.mean(0).round(2).tolist(), round(float(percent.mean()), 2)
    measure = "mean average precision" if dataset.is_multi_label else "accuracy"
    return Report(budgets, accuracy, spread.round(2).tolist(), mean, measure)


@dataclass(frozen=True)
class FinishReport:
    """Medians over seeds, but for `error`: the mean share of wrong labels in the finished pool."""

    decisions: float
    decisions_p90: float
    audits: float
    error: float
    # Runs in which more labels were wrong than certified.
    false_certificates: int
    images: int
    runs: list[Finished]
    # What `images` counts.
    noun: str

    @classmethod
    def of(cls, runs: list[Finished], images: int, noun: str = "images") -> "FinishReport":
        decisions = [run.decisions for run in runs]
        return cls(
            decisions=float(np.median(decisions)),
            decisions_p90=round(float(np.percentile(decisions, 90)), 1),
            audits=float(np.median([run.audits for run in runs])),
            error=round(float(np.mean([run.wrong for run in runs])) / images, 5),
            false_certificates=sum(run.wrong > run.wrong_at_most for run in runs),
            images=images,
            runs=runs,
            noun=noun,
        )


def finish_folder(
    root: Path,
    goal: Goal,
    strategy: str,
    method: str,
    batch: int,
    seeds: int,
    text_encoders: Sequence[str] = (),
) -> FinishReport:
    _check_name("strategy", strategy, STRATEGIES)
    _check_name("method", method, METHODS)
    cache = EmbeddingCache(load_settings())
    simulation, runs = Simulation(load_pool(root, cache, text_encoders), cache.device), []
    _check_fit(method, simulation.dataset)
    for seed in range(seeds):
        log.info("Run %d of %d", seed + 1, seeds)
        runs.append(finish_pool(simulation, goal, strategy, method, batch, seed))
    return FinishReport.of(runs, len(simulation.dataset.pool), simulation.dataset.noun)


def _check_fit(method: str, dataset: Dataset) -> None:
    if dataset.is_multi_label:
        fitting = [name for name in METHODS if TRAINING_METHODS[name].multi_label]
        _check_name("method for several labels an image", method, fitting)


def _check_name(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InvalidInput(f"There is no {kind} named {name!r}. Choose from {', '.join(known)}.")
