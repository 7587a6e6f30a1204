"""Guesses each text's class from the class names, with the embeddings that the pool has anyway."""

import time

import numpy as np

from fewlabels_core.analyses import NOTHING, stamp_of
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.storage.arrays import Arrays
from fewlabels_core.tables import FeatureSnapshot, Project
from fewlabels_ml.blocks import by_encoder
from fewlabels_ml.space.views import in_parts
from fewlabels_ml.text.zero_shot import zero_shot
from fewlabels_worker.embedding.in_use import embedder_of, reader_of_names
from fewlabels_worker.embedding.shards import read_shards
from fewlabels_worker.runtime.analyses import publish_analysis
from fewlabels_worker.runtime.run import Run


def read_names(run: Run) -> None:
    started = time.monotonic()
    with run.backend.read() as session:
        project = run.project(session)
        stamp = stamp_of(project, "names")
        snapshot = session.get(FeatureSnapshot, project.model.snapshot_id or "")
    if stamp and snapshot:
        publish_analysis(
            run, "names", stamp, run.gently(_guesses, run, project, snapshot), {}, started, last=False
        )
    with run.publish() as session:
        setup_changed(session, now := run.project(session, lock=True))
        if stamp_of(now, "names") in (stamp, None):
            run.finish(session)
        else:
            run.continue_later(session)


def _guesses(run: Run, project: Project, snapshot: FeatureSnapshot) -> Arrays:
    size, embedded = project.pool.image_count, read_shards(run.backend, snapshot)
    classes, confidence = np.full(size, NOTHING, np.int16), np.zeros(size, np.float16)
    if reader := reader_of_names(embedder_of(run, project, snapshot.id)):
        part, embedder = reader
        embeddings = np.concatenate([by_encoder(some)[part] for some in in_parts(embedded)])
        indices, shares = zero_shot(embedder.encoder, [named.name for named in project.classes], embeddings)
        classes[embedded.numbers] = np.array([named.position for named in project.classes])[indices]
        confidence[embedded.numbers] = shares
    return {"classes": classes, "confidence": confidence}
