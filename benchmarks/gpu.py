"""All that runs on a GPU, in one command that needs no network: the `cuda` tests, embedding and FixMatch
through a real Celery worker, the graph, and BatchBALD."""

import io
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch

import numpy as np
import torch
import typer
from PIL import Image
from sqlalchemy import delete, select

from benchmarks.batchbald import PICKS, SAMPLES, posterior_predictions
from benchmarks.installed import InstalledPool
from benchmarks.large_pool import perturbed
from benchmarks.tables import DOCS, markdown_table
from fewlabels_core.backend import Backend
from fewlabels_core.jobs.kinds import EMBED
from fewlabels_core.jobs.states import ACTIVE, QUEUES
from fewlabels_core.pool.ingest.files import Ingest
from fewlabels_core.pool.ingest.records import IncomingFile
from fewlabels_core.projects import get_project
from fewlabels_core.projects.creation import create_project
from fewlabels_core.settings import Settings, load_settings
from fewlabels_core.tables import Job, ModelVersion, TrainedNetwork
from fewlabels_migrations import upgrade
from fewlabels_ml import batchbald
from fewlabels_ml.devices import choose_device, describe_device, describe_processor
from fewlabels_ml.ranking import Labels, rank_round
from fewlabels_ml.space.graph import build_graph
from fewlabels_ml.space.space import build_space
from fewlabels_worker.simulation.datasets import labeled_files, load_dataset

PARTS = ("tests", "embedding", "fixmatch", "arrays")
LABELS, BATCH = 40, 10
_WARM_UP_IMAGES = 3000
_POLL_SECONDS = 0.02
Rows = list[list[str]]


class ServedPool(InstalledPool):
    def work(self) -> None:
        wait_for_jobs(self.backend)


def wait_for_jobs(backend: Backend) -> None:
    while True:
        with backend.read() as session:
            if failed := session.scalar(select(Job).filter_by(state="failed")):
                raise RuntimeError(f"the {failed.kind} job failed: {failed.error}")
            if not session.scalar(select(Job.id).where(Job.state.in_(ACTIVE)).limit(1)):
                return
        time.sleep(_POLL_SECONDS)


@contextmanager
def new_installation() -> Iterator[Backend]:
    with TemporaryDirectory() as folder:
        settings = load_settings().model_copy(update={"data_dir": Path(folder)})
        with closing(Backend(settings)) as backend:
            upgrade(backend.database)
            yield backend


@contextmanager
def celery_worker(backend: Backend, *queues: str) -> Iterator[None]:
    """It ends when its standard input closes."""
    environment = os.environ | {"FEWLABELS_DATA_DIR": str(backend.settings.data_dir)}
    command = [sys.executable, "-m", "fewlabels_worker", "benchmark", *queues]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment):
        yield


def _upload_variants(settings: Settings, project_id: str, paths: list[Path], numbers: range) -> None:
    """Image n is a real one, rolled sideways and down by a number of pixels that no other has."""

    def variant(number: int) -> IncomingFile:
        turn, index = divmod(number, len(paths))
        rolled = np.roll(np.asarray(Image.open(paths[index]).convert("RGB")), divmod(turn, 16), (0, 1))
        Image.fromarray(rolled).save(file := io.BytesIO(), "JPEG", quality=95)
        return IncomingFile(f"{number}.jpg", file.tell(), file.getvalue)

    # The upload is not timed, and a sync for each file would take minutes.
    with closing(Backend(settings)) as backend, patch("os.fsync", lambda _: None):
        list(Ingest(backend, project_id, None, None, backend.write).batches(map(variant, numbers)))


def _uploaded(backend: Backend, dataset: Path, count: int) -> str:
    """The id of a project that waits to be embedded."""
    with backend.write() as session:
        project = create_project(session, f"{count} images", [])
    paths, cores = [file.path for file in labeled_files(dataset / "pool")], torch.get_num_threads()
    upload = partial(_upload_variants, backend.settings, project.id, paths)
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(upload, [range(first, count, cores) for first in range(cores)]))
    with backend.write() as session:
        session.execute(delete(Job))
    os.sync()
    return project.id


def _embedding_rates(backend: Backend, project_id: str) -> tuple[int, float, float]:
    """The images; the seconds until all vectors are stored; and until the graph and the features are too."""
    started = time.monotonic()
    seconds: dict[str, float] = {}
    with backend.write() as session:
        count = get_project(session, project_id).pool.image_count
        job_id = EMBED.ensure(session, project_id).id

    while "features" not in seconds:
        time.sleep(_POLL_SECONDS)
        with backend.read() as session:
            job, embedded = (
                session.get_one(Job, job_id),
                get_project(session, project_id).model.embedded_count,
            )
        if job.state == "failed":
            raise RuntimeError(f"the embed job failed: {job.error}")
        for stage, is_reached in (("vectors", embedded == count), ("features", job.state == "done")):
            if is_reached:
                seconds.setdefault(stage, time.monotonic() - started)
    return count, seconds["vectors"], seconds["features"]


def embedding(dataset: Path, images: int) -> Rows:
    with new_installation() as backend:
        projects = [_uploaded(backend, dataset, count) for count in (min(images, _WARM_UP_IMAGES), images)]
        with celery_worker(backend, "embed"):
            (few, _, cold), (count, vectors, whole) = (_embedding_rates(backend, one) for one in projects)
    return [
        [f"a new worker's first {few:,} images, with its start", f"{cold:.1f} s"],
        [f"then {count:,} files to stored vectors", f"{count / vectors:,.0f} images/s"],
        ["the same, up to the stored graph and features", f"{count / whole:,.0f} images/s"],
    ]


def fixmatch(dataset: Path, minutes: float) -> Rows:
    with new_installation() as backend, celery_worker(backend, *QUEUES):
        pool = ServedPool(backend, dataset, auto_train=False)
        for _ in range(LABELS // BATCH):
            pool.label(BATCH)
        before = pool.test_accuracy()
        number, seconds = pool.train(method="fixmatch", minutes=minutes, seed=0, promote="never")
        with backend.read() as session:
            network_id = session.get_one(ModelVersion, (pool.id, number)).network_id
            recipe = session.get_one(TrainedNetwork, network_id).recipe
        after = pool.test_accuracy(number)
    batch = f"{recipe['batch_size']} + {recipe['batch_size'] * recipe['unlabeled_ratio']}"
    run = f"FixMatch for {60 * minutes:.0f} s: {batch} images a step, {recipe['precision']}"
    return [
        [run, f"{recipe['steps']:,} steps; {seconds:.0f} s for the whole job"],
        [f"test accuracy at {LABELS} labels, before and after it", f"{before:.1f}%, {after:.1f}%"],
    ]


def _seconds(work: Callable[[str], object], device: str) -> str:
    """The best of two runs on the device, and of two on the CPU."""
    best = []
    for where in (device, "cpu"):
        times = []
        for _ in range(2):
            started = time.perf_counter()
            work(where)
            times.append(time.perf_counter() - started)
        best.append(min(times))
    return f"{best[0]:.3g} s; {best[1]:.3g} s on the CPU"


def arrays(dataset: Path, images: int, device: str) -> Rows:
    real = load_dataset(dataset)
    pool, none = perturbed(real.pool, images, np.random.default_rng(0)), np.empty(0, np.int64)
    space = build_space(pool.embeddings, device=device)
    labeled = np.arange(min(1000, images // 2))
    labels = Labels(labeled, pool.classes[labeled], len(real.class_names))
    rank = partial(rank_round, space, labels, available=np.arange(images) >= len(labeled), pending=none)
    probs = posterior_predictions(20_000, 50, 100, seed=0)
    work: dict[str, Callable[[str], object]] = {
        f"graph and features of {images:,} images": lambda on: build_space(
            pool.embeddings, build_graph(pool.embeddings, device=on), on
        ),
        f"a ranking of them, with {len(labeled):,} labels": lambda on: rank(
            rejected=none, strategy="batchbald", length=40, device=on
        ),
        f"BatchBALD: {PICKS} of 20,000 images, 100 classes": lambda on: batchbald(
            probs.to(on), PICKS, SAMPLES
        ),
    }
    return [[name, _seconds(run, device)] for name, run in work.items()]


def tests() -> Rows:
    command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", "tests/ml"]
    done = subprocess.run(command, cwd=DOCS.parent, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout)
    return [["`pytest -m cuda`", done.stdout.splitlines()[-1]]]


def main(
    dataset: Annotated[Path, typer.Argument(exists=True, help="Holds pool/<class>/ and test/<class>/.")],
    device: Annotated[str, typer.Option(help="cpu runs the same steps without a GPU.")] = "cuda",
    images: Annotated[int, typer.Option(min=100, help="In the large pool.")] = 100_000,
    minutes: Annotated[float, typer.Option(help="Of FixMatch.")] = 1,
    only: Annotated[
        list[str] | None, typer.Option(help=f"One of {', '.join(PARTS)}; may be repeated.")
    ] = None,
) -> None:
    """The encoder is FEWLABELS_ENCODER's, or the default one if it has been downloaded."""
    try:
        chosen = choose_device(device)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error
    if unknown := set(only or ()) - set(PARTS):
        raise typer.BadParameter(f"no {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    os.environ["FEWLABELS_DEVICE"], started = device, time.monotonic()
    parts: dict[str, Callable[[], Rows]] = {
        "tests": tests,
        "embedding": partial(embedding, dataset, images),
        "fixmatch": partial(fixmatch, dataset, minutes),
        "arrays": partial(arrays, dataset, images, device),
    }
    rows: Rows = []
    for name in only or PARTS:
        rows += (found := parts[name]())
        print(f"after {time.monotonic() - started:.0f} s: {found}", file=sys.stderr)
    hardware = f"{describe_device(chosen)}, beside {torch.get_num_threads()} cores of {describe_processor()}"
    print(f"{hardware}, with PyTorch {torch.__version__}.\n")
    print(markdown_table(["what", "figure"], [*rows, ["all this", f"{time.monotonic() - started:.0f} s"]]))


if __name__ == "__main__":
    typer.run(main)
