"""A data set's pool in a real installation, in this process, with a simulated annotator."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.jobs.kinds import TRAIN, Training
from fewlabels_core.jobs.states import QUEUES
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.pool.ingest.files import Ingest
from fewlabels_core.pool.ingest.folders import folder_files
from fewlabels_core.pool.linked.places import DiskFolder
from fewlabels_core.projects import get_project, lock_project
from fewlabels_core.projects.creation import create_project
from fewlabels_core.projects.framing import WHOLE
from fewlabels_core.queue.leasing import lease_images
from fewlabels_core.settings import load_settings
from fewlabels_core.tables import Image, Job, ModelVersion, User, now
from fewlabels_migrations import upgrade
from fewlabels_ml.blocks import MAIN
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.shards import add_shard, write_shard
from fewlabels_worker.embedding.snapshots import Pools
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.runtime.runner import Runner
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.datasets import labeled_files


class InstalledPool:
    """Only the first embedding is skipped: it comes from the cache that `simulate` keeps."""

    def __init__(self, backend: Backend, dataset: Path, **settings: Any) -> None:
        self.backend, self.runner = backend, Runner(backend, "benchmark", QUEUES)
        self._cache, self._test = EmbeddingCache(backend.settings), labeled_files(dataset / "test")
        self._names = sorted({file.class_name for file in self._test})
        with backend.write() as session:
            user = User(name="simulated", folded_name="simulated", role="admin")
            session.add(user)
            project = create_project(session, dataset.name, self._names)
            project.model.encoder_version = self.runner.resources.kept(Encoders).embedder(None, WHOLE).version
            project.queue.audit_share = 0
            for name, value in settings.items():
                setattr(project.owner_of(name), name, value)
            self._class_ids = {named.name: named.id for named in project.classes}
        self.id, self._user_id, root = project.id, user.id, dataset / "pool"
        names = (folder := DiskFolder(root, backend.settings.data_dir)).names()
        files = folder_files(folder, random.sample(names, len(names)))
        list(Ingest(backend, self.id, None, None, backend.write).batches(files))
        with backend.write() as session:
            images = session.scalars(select(Image).order_by(Image.sha256)).all()
            embeddings = self._cache.embed([(i.sha256, (root / i.name).read_bytes) for i in images])
            key = write_shard(backend.blobs, self.id, images, embeddings)
            add_shard(session, get_project(session, self.id), images, key)
        self.work()

    def work(self) -> None:
        while True:
            with self.backend.read() as session:
                if failed := session.scalar(select(Job).filter_by(state="failed")):
                    raise RuntimeError(f"the {failed.kind} job failed: {failed.error}")
                job_id = session.scalar(select(Job.id).filter_by(state="queued").order_by(Job.touched_at))
            if job_id is None:
                return
            self.runner.run_job(job_id)

    def label(self, count: int) -> None:
        """Answers the next images of the queue, each with its folder's name."""
        with self.backend.write() as session:
            picks = lease_images(session, lock_project(session, self.id), self._user_id, count, now(), False)
            answers = [
                Answer(pick.id, class_id=self._class_ids[pick.name.partition("/")[0]]) for pick in picks
            ]
            append_answers(session, Batch(self.id, self._user_id, "person"), answers)
        self.work()

    def train(self, **options: Any) -> tuple[int, float]:
        """The new version's number, and the whole job's seconds."""
        started = time.monotonic()
        with self.backend.write() as session:
            job_id = TRAIN.enqueue(session, self.id, Training(**options), self._user_id).id
        self.work()
        with self.backend.read() as session:
            result = session.get_one(Job, job_id).result or {}
        return result["model_version"], time.monotonic() - started

    def test_accuracy(self, number: int | None = None) -> float:
        """In percent; of the version in use if none is named."""
        with self.backend.read() as session:
            version = session.get_one(
                ModelVersion, (self.id, number or get_project(session, self.id).model.model_version)
            )
        resources, readers = self.runner.resources, [file.path.read_bytes for file in self._test]
        embeddings = self._cache.embed([(file.sha256, file.path.read_bytes) for file in self._test])
        if version.network_id:
            embedder = resources.kept(Encoders).embedder(version.network_id, WHOLE)
            embeddings = embedder.embed(readers, known={MAIN: embeddings})
        space = resources.kept(Pools).of(self.id, version.snapshot_id).space
        guesses = read_model(self.backend.blobs, version).predict_new(space, embeddings).argmax(1)
        return 100 * float(np.mean(guesses == [self._names.index(file.class_name) for file in self._test]))


@contextmanager
def installed(dataset: Path, **settings: Any) -> Iterator[InstalledPool]:
    with TemporaryDirectory() as folder:
        in_folder = load_settings().model_copy(update={"data_dir": Path(folder)})
        with closing(Backend(in_folder)) as backend:
            upgrade(backend.database)
            yield InstalledPool(backend, dataset, **settings)
