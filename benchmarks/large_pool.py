"""Fills a data folder with a large pool for timing: perturbed copies of a data set's real embeddings.

Its images have rows and embeddings but no files. The graph and the first ranking are made by the real jobs.
"""

import hashlib
import resource
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray
from sqlalchemy import insert, select

from fewlabels_core.backend import Backend
from fewlabels_core.evaluation.reserve import RESERVE_SHARE, reserve_limit
from fewlabels_core.jobs.kinds import KINDS
from fewlabels_core.jobs.states import QUEUES
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.projects import get_project
from fewlabels_core.projects.creation import create_project
from fewlabels_core.projects.framing import WHOLE
from fewlabels_core.settings import load_settings
from fewlabels_core.tables import Image, ImagePath, Job, new_id
from fewlabels_migrations import upgrade
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.shards import add_shard, write_shard
from fewlabels_worker.runtime.runner import Runner
from fewlabels_worker.simulation.datasets import Dataset, Split, load_pool

SHARD_ROWS = 4096


def perturbed(real: Split, count: int, random: np.random.Generator) -> Split:
    """Each row is a real one moved up to halfway toward another of its class, plus a little noise."""
    first = random.integers(len(real), size=count)
    classes, sizes = real.classes[first], np.bincount(real.classes)
    by_class = np.argsort(real.classes)
    second = by_class[(np.cumsum(sizes) - sizes)[classes] + random.integers(sizes[classes])]
    start, toward = real.embeddings[first].astype(np.float32), real.embeddings[second]
    moved = start + random.uniform(0, 0.5, (count, 1, 1)).astype(np.float32) * (toward - start)
    moved += 0.2 * start.std(0) * random.standard_normal(start.shape, np.float32)
    return Split(moved.astype(np.float16), classes)


def add_images(backend: Backend, project_id: str, names: list[str], keys: NDArray[np.float64]) -> list[Image]:
    with backend.write() as session:
        project = get_project(session, project_id)
        rows = [
            {
                "id": new_id(),
                "project_id": project_id,
                "number": number,
                "sha256": hashlib.sha256(str(number).encode()).hexdigest(),
                "name": f"{name}/{number}.png",
                "media_type": "image/png",
                "byte_size": 0,
                "width": 32,
                "height": 32,
                "random_key": float(key),
            }
            for number, (name, key) in enumerate(
                zip(names, keys, strict=True), start=project.pool.image_count
            )
        ]
        images = list(session.scalars(insert(Image).returning(Image, sort_by_parameter_order=True), rows))
        session.execute(insert(ImagePath), [{"image_id": image.id, "path": image.name} for image in images])
        project.pool.image_count += len(images)
        project.pool.reporting_count += int((keys < RESERVE_SHARE).sum())
        project.pool.has_reserve = True
    return images


def _label(backend: Backend, project_id: str, count: int) -> None:
    with backend.write() as session:
        project = get_project(session, project_id)
        class_ids = {named.name: named.id for named in project.classes}
        teaching = select(Image).where(Image.random_key >= reserve_limit(project)).order_by(Image.number)
        answers = [
            Answer(image.id, class_id=class_ids[image.name.partition("/")[0]])
            for image in session.scalars(teaching.limit(count))
        ]
        append_answers(session, Batch(project_id, None, "import"), answers)


def _run(runner: Runner, kind: str, project_id: str) -> float:
    backend, started = runner.resources.backend, time.perf_counter()
    with backend.write() as session:
        job_id = KINDS[kind].ensure(session, project_id).id
    runner.run_job(job_id)
    with backend.read() as session:
        job = session.get_one(Job, job_id)
        if job.state != "done":
            raise RuntimeError(f"the {kind} job is {job.state}: {job.error}")
    return time.perf_counter() - started


def fill(data: Path, dataset: Dataset, images: int, labels: int) -> str:
    """Returns a line about the time and memory that the graph and the features took."""
    random = np.random.default_rng(0)
    with closing(Backend(load_settings().model_copy(update={"data_dir": data}))) as backend:
        upgrade(backend.database)
        runner = Runner(backend, "large-pool", QUEUES)
        version = runner.resources.kept(Encoders).embedder(None, WHOLE).version
        with backend.write() as session:
            project = create_project(session, "Large pool", dataset.class_names)
            project.model.encoder_version = version
            project.training.auto_train = False  # it has no pixels to train on
        for start in range(0, images, SHARD_ROWS):
            made = perturbed(dataset.pool, min(SHARD_ROWS, images - start), random)
            names = [dataset.class_names[index] for index in made.classes]
            added = add_images(backend, project.id, names, random.random(len(made)))
            key = write_shard(backend.blobs, project.id, added, made.embeddings)
            with backend.write() as session:
                add_shard(session, get_project(session, project.id), added, key)
        _label(backend, project.id, labels)
        seconds = _run(runner, "embed", project.id)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        _run(runner, "rank", project.id)
    return f"{images:,} images: graph and features in {seconds:.0f} s, peak memory {peak / 1e9:.1f} GB."


def main(
    dataset: Annotated[Path, typer.Argument(help="Holds pool/<class>/.")],
    data: Annotated[Path, typer.Argument(help="The data folder to create.")],
    images: int = 100_000,
    labels: int = 1000,
) -> None:
    if data.exists():
        raise typer.BadParameter(f"{data} exists already")
    print(fill(data, load_pool(dataset), images, labels))


if __name__ == "__main__":
    typer.run(main)
