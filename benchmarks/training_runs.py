"""Trains networks side by side, one on each core, on the labels that the fast loop picked."""

import json
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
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
from fewlabels_ml.blocks import MAIN, TRAINED, Embeddings, side_by_side
from fewlabels_ml.networks import Adapter, Network, load_backbone, network_encoder, new_adapter
from fewlabels_ml.networks.adapter import ADAPTER_VIEWS, adapter_view
from fewlabels_ml.ranking import METHODS as HEADS
from fewlabels_ml.ranking import Labels, Model, fit_model
from fewlabels_ml.space.space import build_space
from fewlabels_ml.space.views import fit_basis
from fewlabels_ml.text.network import AnyNetwork
from fewlabels_ml.training import NO_CLASS, Examples, Recipe
from fewlabels_ml.training.methods import METHODS
from fewlabels_ml.training.pipeline import Pipeline
from fewlabels_ml.training.registry import needs_labels
from fewlabels_worker.runtime.decoders import model_input
from fewlabels_worker.simulation.datasets import Split, labeled_files, load_dataset
from fewlabels_worker.simulation.playing import Simulation

LABELS, SIDE = 40, 64


@dataclass(frozen=True)
class TrainingRun:
    dataset: Path
    # With no steps, the backbone stays as it is.
    recipe: Recipe
    taught: bool = False
    probed: bool = False
    labels: int = LABELS
    # A data set whose labels stand for earlier projects.
    earlier: Path | None = None


@dataclass(frozen=True)
class Trained:
    steps: int
    # Test accuracy in percent: of the network's own last layer, of the encoder's views together with the
    # network's, and of logistic regression on the network's features with every label of the pool.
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
    labels, model = _picked(run.dataset, recipe.seed, run.labels)
    taught, dense = np.unique(labels.classes, return_inverse=True)
    classes = torch.full((len(dataset.pool),), NO_CLASS).index_put(
        (torch.tensor(labels.rows),), torch.tensor(dense)
    )
    if body := METHODS[recipe.method].body if recipe.method in METHODS else None:
        pool, test = (torch.tensor(split.embeddings[:, :2]) for split in (dataset.pool, dataset.test))
        examples = _with_extras(Examples(pool, classes), run, adapter_view(model), backbone)
        seen = torch.cat([part for part in (pool, examples.earlier) if part is not None])
        network: AnyNetwork = new_adapter(body, seen.numpy(), adapter_view(model), SIDE, recipe.seed)
    else:
        pool, test, network = _pixels(run.dataset / "pool"), _pixels(run.dataset / "test"), backbone()
        examples = Examples(pool, classes)
        if run.taught:
            others = np.flatnonzero(classes == NO_CLASS)
            guesses = model.predict_rows(_simulation(run.dataset).space, others)[:, taught]
            examples = Examples(pool[others], classes[others], torch.tensor(guesses))
    own, steps, losses = None, 0, {}

    def accuracy(classes: NDArray[np.int64]) -> float:
        return 100 * float(np.mean(classes == dataset.test.classes))

    if recipe.steps != 0:
        pipeline = Pipeline(network, examples, recipe, make_student=backbone)
        while not pipeline.is_done:
            pipeline.run(60)
        network, steps = pipeline.trainer.finish(), pipeline.steps
        losses = {name: value for name, value in pipeline.curve[-1].items() if name != "progress"}
        if (probabilities := pipeline.trainer.method.predict(test)) is not None:
            own = accuracy(taught[probabilities.argmax(1).numpy()])
    embedded, new = (_embedded(network, inputs) for inputs in (pool, test))
    space = build_space(side_by_side({MAIN: dataset.pool.embeddings, TRAINED: embedded}))
    if steps and needs_labels(recipe.method) and not run.taught:
        labels = replace(labels, memorized=labels.rows)
    head, probe = fit_model(space, labels, recipe.method if recipe.method in HEADS else "head"), None
    assert head
    if run.probed:
        regression = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        regression.fit(embedded[:, 0].astype(np.float32), dataset.pool.classes)
        probe = accuracy(regression.predict(new[:, 0].astype(np.float32)))
    together = head.predict_new(space, side_by_side({MAIN: dataset.test.embeddings, TRAINED: new}))
    return Trained(steps, own, accuracy(together.argmax(1)), probe, losses)


def _with_extras(
    examples: Examples, run: TrainingRun, view: int, backbone: Callable[[], Network]
) -> Examples:
    if run.recipe.method == "co-training":
        second = _embedded(backbone(), _pixels(run.dataset / "pool"))
        points = fit_basis(second).project(second, ADAPTER_VIEWS[view]).float()
        return replace(examples, second_view=points * points.shape[1] ** 0.5)
    return with_earlier(examples, load_dataset(run.earlier).pool) if run.earlier else examples


def with_adapter(adapter: Adapter, embeddings: Embeddings) -> Embeddings:
    """As the product has them."""
    return side_by_side({MAIN: embeddings, TRAINED: adapter.adapt(embeddings)})


def with_earlier(examples: Examples, project: Split) -> Examples:
    embeddings, classes = torch.tensor(project.embeddings[:, :2]), torch.from_numpy(project.classes)
    return replace(examples, earlier=embeddings, earlier_classes=classes, earlier_projects=0 * classes)


def _embedded(network: AnyNetwork, inputs: torch.Tensor) -> NDArray[np.float16]:
    assert isinstance(network, Network)
    if isinstance(network, Adapter):
        return network.adapt(inputs.numpy())
    return network_encoder(network, "benchmark", "cpu").embed(inputs.permute(0, 2, 3, 1).numpy())


def fast_loop_accuracy(dataset: Path, labels: int, seed: int = 0) -> float:
    simulation, model = _simulation(dataset), _picked(dataset, seed, labels)[1]
    test = simulation.dataset.test
    return 100 * float(
        np.mean(model.predict_new(simulation.space, test.embeddings).argmax(1) == test.classes)
    )


@cache
def _simulation(dataset: Path) -> Simulation:
    return Simulation(load_dataset(dataset))


@cache
def _picked(dataset: Path, seed: int, count: int) -> tuple[Labels, Model]:
    """The labels, and the fast loop's model on them."""
    simulation = _simulation(dataset)
    rows = np.concatenate(simulation.play("batchbald", [count], 10, seed).batches)
    labels = Labels(rows, simulation.dataset.pool.classes[rows], len(simulation.dataset.class_names))
    model = fit_model(simulation.space, labels)
    assert model
    return labels, model


@cache
def _pixels(folder: Path) -> torch.Tensor:
    pixels = np.stack([model_input(file.path.read_bytes, SIDE) for file in labeled_files(folder)])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()
