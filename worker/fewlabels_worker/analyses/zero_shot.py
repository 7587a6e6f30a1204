"""Embeds the pool for text search, and guesses each image's class from the class names."""

import time

import numpy as np
from torch import Tensor

from fewlabels_core.analyses import NOTHING, names_know_better, stamp_of
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Project
from fewlabels_worker.embedding import Embedder
from fewlabels_worker.embedding.reembedding import embed_missing
from fewlabels_worker.embedding.shards import all_embedded, stored_rows
from fewlabels_worker.embedding.text import TextSearch, text_framing
from fewlabels_worker.runtime.analyses import publish_analysis
from fewlabels_worker.runtime.run import Run

STAGE = "Embedding for text search"
_GROWTH = 1.5


def predict_from_names(run: Run) -> None:
    with run.backend.read() as session:
        project = run.project(session)
        stamp, names = stamp_of(project, "zero-shot"), [named.name for named in project.classes]
    search = run.gently(run.kept, TextSearch)
    siglip, version = search.siglip, search.version(project)
    described, published = run.gently(siglip.describe, names) if names else None, 0
    numbers = np.random.default_rng(0).permutation(project.pool.image_count)
    for _ in embed_missing(
        run, Embedder(siglip.image_encoder(), text_framing(project), version), numbers, STAGE
    ):
        with run.publish() as session:
            if run.others_are_waiting(session):
                return run.continue_later(session)
            rows = stored_rows(session, project.id, version)
        if _GROWTH * published <= rows < project.pool.image_count:
            _publish(run, project, described, "partial")
            published = rows
    _publish(run, project, described, str(stamp))
    with run.publish() as session:
        if stamp_of(run.project(session, lock=True), "zero-shot") not in (stamp, None):
            return run.continue_later(session)
        run.finish(session, {"embedded": project.pool.image_count})


def _publish(run: Run, project: Project, described: Tensor | None, stamp: str) -> None:
    started, search = time.monotonic(), run.kept(TextSearch)
    siglip, version = search.siglip, search.version(project)
    classes, confidence = (
        np.full(project.pool.image_count, NOTHING, np.int16),
        np.zeros(project.pool.image_count, np.float16),
    )
    if described is not None and (embedded := all_embedded(run.backend, project.id, version)):
        indices, shares = run.gently(siglip.zero_shot, embedded[:], described)
        classes[embedded.numbers] = np.array([named.position for named in project.classes])[indices]
        confidence[embedded.numbers] = shares
    publish_analysis(
        run, "zero-shot", stamp, {"classes": classes, "confidence": confidence}, {}, started, last=False
    )
    with run.publish() as session:
        if names_know_better(current := run.project(session, lock=True)):
            setup_changed(session, current)
