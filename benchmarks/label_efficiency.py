"""Accuracy for the labels spent: our strategies and scikit-activeml's, in one run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from benchmarks.peers import PEERS
from benchmarks.runs import Run, Schedule, Score, mean_and_spread, play_all
from benchmarks.tables import markdown_table
from fewlabels_ml.ranking import STRATEGIES
from fewlabels_worker.simulation.datasets import load_dataset

TEN_CLASSES = Schedule((20, 40, 70, 100, 200), 10)
HUNDRED_CLASSES = Schedule((100, 200, 400, 700, 1000), 50)
TITLES = {"cifar10": "CIFAR-10", "eurosat": "EuroSAT", "cifar100": "CIFAR-100"}
SCHEDULES = {"cifar10": TEN_CLASSES, "eurosat": TEN_CLASSES, "cifar100": HUNDRED_CLASSES}
SEEDS = 4


@dataclass(frozen=True)
class Contestant:
    strategy: str
    method: str = "head"

    def runs(self, pool: str) -> list[Run]:
        """With 100 classes a run takes minutes, so only the default gets every seed there."""
        seeds = SEEDS if SCHEDULES[pool] == TEN_CLASSES or self == DEFAULT else 1
        return [Run(pool, SCHEDULES[pool], self.strategy, seed, self.method) for seed in range(seeds)]


DEFAULT = Contestant("batchbald")
CONTESTANTS = [
    *(Contestant(strategy) for strategy in STRATEGIES),
    Contestant("batchbald", "label-propagation"),
    *(Contestant(peer) for peer in PEERS),
    *(Contestant(peer, "plain") for peer in (*PEERS, "random")),
]
_MODELS = {"head": "ours", "label-propagation": "ours, `label-propagation`", "plain": "plain"}


class Results:
    def __init__(self, data: Path, resume: Path | None) -> None:
        runs = [run for contestant in CONTESTANTS for pool in TITLES for run in contestant.runs(pool)]
        self._scores = play_all(runs, lambda pool: load_dataset(data / pool), resume)

    def scores(self, contestant: Contestant, pool: str) -> list[Score]:
        return [self._scores[run] for run in contestant.runs(pool)]

    def means(self, contestant: Contestant, pool: str) -> list[float]:
        """Over the budgets, for each seed."""
        return [float(np.mean(score.accuracy)) for score in self.scores(contestant, pool)]

    def comparison(self) -> str:
        best = {pool: max(CONTESTANTS, key=lambda one: np.mean(self.means(one, pool))) for pool in TITLES}
        rows = []
        for one in CONTESTANTS:
            cells = {pool: mean_and_spread(self.means(one, pool)) for pool in TITLES}
            marked = [f"**{cell}**" if best[pool] == one else cell for pool, cell in cells.items()]
            name = one.strategy if one.strategy in PEERS else f"`{one.strategy}`"
            rows.append([name, _MODELS[one.method], *marked])
        return markdown_table(["picks", "features and head", *TITLES.values()], rows)

    def by_budget(self) -> str:
        rows = []
        for pool, title in TITLES.items():
            scores = self.scores(DEFAULT, pool)
            for index, budget in enumerate(SCHEDULES[pool].budgets):
                accuracy = mean_and_spread([score.accuracy[index] for score in scores])
                error = mean_and_spread([score.calibration_error[index] for score in scores])
                rows.append([title, f"{budget:,}", accuracy, error, self._ahead_of_default(pool, index)])
        return markdown_table(
            ["data", "labels", "accuracy", "calibration error", "best peer, if ahead"], rows
        )

    def _ahead_of_default(self, pool: str, index: int) -> str:
        def accuracy(one: Contestant) -> float:
            return float(np.mean([score.accuracy[index] for score in self.scores(one, pool)]))

        best = max([DEFAULT, *(one for one in CONTESTANTS if one.strategy in PEERS)], key=accuracy)
        return "" if best == DEFAULT else f"{best.strategy} ({_MODELS[best.method]}), {accuracy(best):.1f}"

    def plot(self, path: Path) -> None:
        figure = Figure(figsize=(13, 4.4), layout="constrained")
        for axes, (pool, title) in zip(figure.subplots(1, len(TITLES)), TITLES.items(), strict=True):
            budgets = SCHEDULES[pool].budgets
            for label, one, style in self._curves(pool):
                accuracy = np.array([score.accuracy for score in self.scores(one, pool)])
                [line] = axes.plot(budgets, accuracy.mean(0), style, label=label, markersize=4)
                axes.fill_between(
                    budgets, accuracy.min(0), accuracy.max(0), color=line.get_color(), alpha=0.12
                )
            axes.set(title=title, xscale="log", xlabel="labels", ylabel="test accuracy, %")
            axes.set_xticks(budgets, map(str, budgets))
            axes.xaxis.set_minor_locator(NullLocator())
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.legend(frameon=False, fontsize=9, loc="lower right")
        figure.savefig(path, dpi=110)

    def _curves(self, pool: str) -> list[tuple[str, Contestant, str]]:
        ours, plain = (
            max((Contestant(peer, method) for peer in PEERS), key=lambda one: np.mean(self.means(one, pool)))
            for method in ("head", "plain")
        )
        return [
            ("fewlabels", DEFAULT, "o-"),
            (f"{ours.strategy}, our features and head", ours, "s-"),
            ("random, our features and head", Contestant("random"), "^-"),
            (f"{plain.strategy}, plain", plain, "s--"),
            ("random, plain", Contestant("random", "plain"), "^--"),
        ]


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds cifar10/, eurosat/ and cifar100/.")],
    resume: Annotated[Path | None, typer.Option(help="Keeps finished runs, and reuses them.")] = None,
    plot: Annotated[Path | None, typer.Option(help="A PNG file for the learning curves.")] = None,
) -> None:
    results = Results(data, resume)
    print(results.comparison(), results.by_budget(), sep="\n\n")
    if plot:
        results.plot(plot)


if __name__ == "__main__":
    typer.run(main)
