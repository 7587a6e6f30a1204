"""Trains networks side by side, one on each core, on the labels that the fast loop picked."""

import json
import multiprocessing
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.runs import use_one_thread
from fewlabels_core.settings import SMALL_BACKBONE, load_settings
from fewlabels_ml.features import pool_features
from fewlabels_ml.graph import build_graph
from fewlabels_ml.networks import Network, load_backbone, network_encoder
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.training import NO_CLASS, Examples, Recipe
from fewlabels_ml.training.course import Course
from fewlabels_ml.training.method import Supervised
from fewlabels_worker.embedding import model_input
from fewlabels_worker.simulation.datasets import labeled_files, load_dataset
from fewlabels_worker.simulation.playing import Simulation

LABELS, SIDE = 40, 64


@dataclass(frozen=True)
class TrainingRun:
    dataset: Path
    # With no steps, the backbone stays as it is.
    recipe: Recipe
    taught: bool = False
    probed: bool = False


@dataclass(frozen=True)
class Trained:
    steps: int
    # Test accuracy in percent: of the network's own last layer, of the product's head on its features, and of
    # logistic regression on them with every label of the pool.
    own: float | None
    head: float
    probe: float | None
    # The last stretch's mean of each.
    losses: dict[str, float]


def train_all(runs: Sequence[TrainingRun], resume: Path | None) -> list[Trained]:
    """A run whose outcome is in the folder `resume` is not made again."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), spawn, use_one_thread) as processes:
        return list(processes.map(_kept_or_trained, runs, [resume] * len(runs)))


def _kept_or_trained(run: TrainingRun, resume: Path | None) -> Trained:
    path = (
        resume / f"{run.recipe.method} {sha256(repr(run).encode()).hexdigest()[:12]}.json" if resume else None
    )
    if path and path.exists():
        return Trained(**json.loads(path.read_text()))
    outcome = _train(run)
    print(run.recipe.method, run.recipe.seed, outcome, file=sys.stderr)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(outcome)))
    return outcome


def _train(run: TrainingRun) -> Trained:
    def backbone() -> Network:
        return load_backbone(SMALL_BACKBONE, load_settings().cache_dir, SIDE, recipe.pretrained, recipe.seed)

    recipe, dataset = run.recipe, _simulation(run.dataset).dataset
    labels, guesses = _picked(run.dataset, recipe.seed)
    pool, test = (_pixels(run.dataset / part) for part in ("pool", "test"))
    network, own, steps, losses = backbone(), None, 0, {}

    def accuracy(classes: NDArray[np.int64]) -> float:
        return 100 * float(np.mean(classes == dataset.test.classes))

    if recipe.steps != 0:
        taught, dense = np.unique(labels.classes, return_inverse=True)
        classes = torch.full((len(pool),), NO_CLASS).index_put(
            (torch.tensor(labels.rows),), torch.tensor(dense)
        )
        teacher = torch.tensor(guesses[:, taught]) if run.taught else None
        course = Course(network, Examples(_planes(pool), classes, teacher), recipe, make_student=backbone)
        while not course.is_done:
            course.run(60)
        network, method, steps = course.trainer.finish(), course.trainer.method, course.steps
        losses = {name: value for name, value in course.curve[-1].items() if name != "progress"}
        if isinstance(method, Supervised):
            own = accuracy(taught[method.classifier.predict(_planes(test)).argmax(1).numpy()])
    embedded, new = map(network_encoder(network, "benchmark", "cpu").embed, (pool, test))
    features = pool_features(embedded, build_graph(embedded))
    model, probe = fit_model(features, labels), None
    assert model
    if run.probed:
        regression = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        regression.fit(embedded[:, 0].astype(np.float32), dataset.pool.classes)
        probe = accuracy(regression.predict(new[:, 0].astype(np.float32)))
    return Trained(steps, own, accuracy(model.predict_new(features, new).argmax(1)), probe, losses)


@cache
def _simulation(dataset: Path) -> Simulation:
    return Simulation(load_dataset(dataset))


@cache
def _picked(dataset: Path, seed: int) -> tuple[Labels, NDArray[np.float32]]:
    """The labels, and the fast loop's probabilities for the pool."""
    simulation = _simulation(dataset)
    rows = np.concatenate(simulation.play("batchbald", [LABELS], 10, seed).batches)
    labels = Labels(rows, simulation.dataset.pool.classes[rows], len(simulation.dataset.class_names))
    model = fit_model(simulation.features, labels)
    assert model
    return labels, model.predict_rows(simulation.features, np.arange(len(simulation.features)))


@cache
def _pixels(folder: Path) -> NDArray[np.uint8]:
    return np.stack([model_input(file.path.read_bytes, SIDE) for file in labeled_files(folder)])


def _planes(pixels: NDArray[np.uint8]) -> torch.Tensor:
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()
