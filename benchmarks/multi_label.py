"""Several labels an image: mean average precision by labels spent, rare classes, and the time of a round."""

import time
import warnings
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from unittest.mock import patch

import numpy as np
import typer
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks.class_tree import SUPERCLASSES, superclasses_of
from benchmarks.runs import mean_and_spread, use_one_thread
from benchmarks.tables import markdown_table
from fewlabels_ml.heads.labels import UNKNOWN
from fewlabels_ml.ranking import Labels, fit_model, rank_round
from fewlabels_worker.simulation.datasets import Dataset, Split, load_dataset
from fewlabels_worker.simulation.playing import Outcome, Simulation

BUDGETS, BATCH, SEEDS = (50, 100, 200, 500), 10, 4
RARE_BUDGETS = (100, 200)
# By the numbers of GTSRB's classes.
SIGNS: dict[str, Sequence[int]] = {
    "speed limit": (0, 1, 2, 3, 4, 5, 7, 8),
    "warning": (11, *range(18, 32)),
    "blue": range(33, 41),
    "end of a rule": (6, 32, 41, 42),
    "overtaking": (9, 10, 41, 42),
    "lorry": (10, 16, 42),
    "left": (19, 34, 37, 39),
    "right": (20, 33, 36, 38),
    "person": (25, 27, 28),
    "eighty": (5, 6),
}
# By the places of CIFAR-100's superclasses.
BROAD = {
    "animal": (0, 1, 7, 8, 11, 12, 13, 15, 16),
    "plant": (2, 4, 17),
    "man-made": (3, 5, 6, 9, 18, 19),
    "mammal": (0, 8, 11, 12, 16),
}
RARE = ("otter", "tulip", "lamp", "tractor")
Rows = NDArray[np.int64]


def derived(dataset: Dataset, members: dict[str, Collection[int]]) -> Dataset:
    """Each new class applies to the images of some of the old ones."""
    table = np.array([[old in each for each in members.values()] for old in range(len(dataset.class_names))])
    pool, test = (Split(s.embeddings, table[s.classes].astype(np.int8)) for s in (dataset.pool, dataset.test))
    return Dataset(list(members), pool, test)


def _refitted(simulation: Simulation, asked: Rows, method: str, unknown: float, seed: int) -> Outcome:
    """Another head on the same picks, with a share of the answers' classes left unknown."""
    said, test = simulation.dataset.pool.classes[asked], simulation.dataset.test
    said[np.random.default_rng(seed).random(said.shape) < unknown] = UNKNOWN
    outcome = Outcome([], {}, test.classes)
    for budget in BUDGETS:
        model = fit_model(
            simulation.space, Labels(asked[:budget], said[:budget], said.shape[1]), method, seed
        )
        assert model
        outcome.predictions[budget] = model.predict_new(simulation.space, test.embeddings)
    return outcome


def _plain(dataset: Dataset, strategy: str, seed: int) -> Outcome:
    """A logistic regression for each class on the class token, centred on the pool and of unit length."""
    centre = dataset.pool.embeddings[:, 0].mean(0, dtype=np.float32)
    points, test = (normalize(split.embeddings[:, 0] - centre) for split in (dataset.pool, dataset.test))
    asked = np.random.default_rng(seed).permutation(len(points))
    asked = asked if strategy == "random" else _peer_picks(strategy, points, seed)

    def chances(rows: Rows, said: NDArray[np.int8]) -> NDArray[Any]:
        if said.min() == said.max():
            return np.full(len(test), float(said[0]))
        both: NDArray[Any] = (
            LogisticRegression(C=100, max_iter=500).fit(points[rows], said).predict_proba(test)
        )
        return both[:, 1]

    predictions = {
        budget: np.stack(
            [chances(asked[:budget], said) for said in dataset.pool.classes[asked[:budget]].T], 1
        )
        for budget in BUDGETS
    }
    return Outcome([], predictions, dataset.test.classes)


def _peer_picks(strategy: str, points: NDArray[Any], seed: int) -> Rows:
    """scikit-activeml takes one class an image, so only strategies that never read the classes can run."""
    import skactiveml.pool

    answers, asked = np.full(len(points), np.nan), list[int]()
    while len(asked) < max(BUDGETS):
        with warnings.catch_warnings(action="ignore"):
            peer = getattr(skactiveml.pool, strategy)(random_state=1000 * seed + len(asked))
            asked += list(peer.query(points, answers, batch_size=BATCH))
        answers[asked] = 0
    return np.array(asked)


def precision_table(dataset: Dataset, peers: Sequence[str] = ()) -> str:
    simulation = Simulation(dataset)
    default = [simulation.play("batchbald", BUDGETS, BATCH, seed) for seed in range(SEEDS)]
    asked = [np.concatenate(outcome.batches) for outcome in default]
    players: dict[str, Callable[[int], Outcome]] = {
        "fewlabels": default.__getitem__,
        "the same picks, `label-propagation`": lambda s: _refitted(
            simulation, asked[s], "label-propagation", 0, s
        ),
        "the same picks, half of the answers unknown": lambda s: _refitted(
            simulation, asked[s], "head", 0.5, s
        ),
        "random picks": lambda s: simulation.play("random", BUDGETS, max(BUDGETS), s),
    }
    runs = {name: [play(seed) for seed in range(SEEDS)] for name, play in players.items()}
    for picks in ("random", *peers):
        runs[f"{picks} picks, logistic regression"] = [_plain(dataset, picks, seed) for seed in range(SEEDS)]
    rows = []
    for name, outcomes in runs.items():
        percent = 100 * np.array([[outcome.accuracy(budget) for budget in BUDGETS] for outcome in outcomes])
        rows.append([name, *(f"{mean:.1f}" for mean in percent.mean(0)), mean_and_spread(percent.mean(1))])
    return markdown_table(["", *(f"{budget} labels" for budget in BUDGETS), "mean"], rows)


def rare_table(cifar100: Dataset) -> str:
    above = superclasses_of(cifar100.class_names)
    members: dict[str, Collection[int]] = {
        name: np.flatnonzero(np.isin(above, places)).tolist() for name, places in BROAD.items()
    }
    simulation = Simulation(derived(cifar100, members | {n: [cifar100.class_names.index(n)] for n in RARE}))

    def row(name: str, strategy: str) -> list[str]:
        figures = []
        for seed in range(2 * SEEDS):
            outcome = simulation.play(strategy, RARE_BUDGETS, BATCH, seed)
            found = simulation.dataset.pool.classes[np.concatenate(outcome.batches), len(BROAD) :].sum()
            precisions = 100 * np.mean([outcome.average_precisions(budget) for budget in RARE_BUDGETS], 0)
            figures.append([found, precisions[len(BROAD) :].mean(), precisions[: len(BROAD)].mean()])
        return [name, *map(mean_and_spread, np.transpose(figures))]

    rows = [row("fewlabels", "batchbald"), row("random picks", "random")]
    with patch("fewlabels_ml.strategies.shortlist.RARE_SHARE", 0):
        rows.insert(1, row("without a share for rare classes", "batchbald"))
    return markdown_table(["", "rare images picked", "precision, rare", "precision, broad"], rows)


def round_table(cifar100: Dataset) -> str:
    """Each image has its class and its superclass."""
    space, random = Simulation(cifar100).space, np.random.default_rng(0)
    rows = random.permutation(len(space))[:1000]
    classes, leaves = cifar100.pool.classes[rows], len(cifar100.class_names)
    above = np.eye(len(SUPERCLASSES))[superclasses_of(cifar100.class_names)[classes]]
    whole = np.hstack([np.eye(leaves)[classes], above]).astype(np.int8)
    count, places = whole.shape[1], np.arange(len(rows))[:, None]
    answers = {
        "whole": whole,
        "200 whole, the others for one class each": np.where(
            (places < 200) | (places % count == np.arange(count)), whole, UNKNOWN
        ),
        "each for a random half of the classes": np.where(random.random(whole.shape) < 0.5, whole, UNKNOWN),
    }
    available = ~np.isin(np.arange(len(space)), rows)

    def seconds(said: NDArray[np.int8]) -> float:
        labels, started = Labels(rows, said, count), time.process_time()
        rank_round(
            space,
            labels,
            available=available,
            pending=rows[:0],
            rejected=rows[:0],
            strategy="batchbald",
            length=40,
        )
        return time.process_time() - started

    cells = [[name, f"{np.median([seconds(said) for _ in range(3)]):.2f}"] for name, said in answers.items()]
    return markdown_table(["1,000 answers", "processor seconds"], cells)


def main(
    table: Literal["leaves", "signs", "rare", "round"],
    data: Annotated[Path, typer.Argument(exists=True, help="It holds leaves, gtsrb and cifar100.")],
) -> None:
    use_one_thread()
    if table == "leaves":
        print(precision_table(load_dataset(data / "leaves"), ("TypiClust", "CoreSet")))
    elif table == "signs":
        print(precision_table(derived(load_dataset(data / "gtsrb"), dict(SIGNS))))
    else:
        print((rare_table if table == "rare" else round_table)(load_dataset(data / "cifar100")))


if __name__ == "__main__":
    typer.run(main)
