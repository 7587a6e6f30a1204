"""Embeds the pool chunk by chunk, with snapshots on the way, so that ranking starts long before the end."""

import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fewlabels_core.blobs import original_key
from fewlabels_core.errors import NotFound
from fewlabels_core.projects import get_project, setup_changed
from fewlabels_core.tables import FeatureSnapshot, Image, Job, Project
from fewlabels_worker.embedding import embed_files
from fewlabels_worker.run import Run
from fewlabels_worker.stored.shards import add_shard, use_encoder, write_shard
from fewlabels_worker.stored.snapshots import write_snapshot

CHUNK_SECONDS = 5
SMALLEST_CHUNK, LARGEST_CHUNK = 64, 4096
# Snapshots at geometric sizes cost a small multiple of the last one. Small ones are cheap enough to make
# whenever a label is waiting for one.
SNAPSHOT_GROWTH = 1.25
CHEAP_SNAPSHOT_ROWS = 10_000


def embed_pool(run: Run) -> None:
    version = run.resources.gently(lambda: run.resources.encoder).version
    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        project.encoder = run.backend.settings.encoder
        if project.encoder_version != version:
            use_encoder(session, run.backend.blobs, project, version)
        run.job(session).error = run.job(session).error_code = None
        _report(run, session, project)
    while True:
        _embed_chunk(run)
        _snapshot_if_due(run, version)
        with run.publish() as session:
            project = get_project(session, run.project_id, lock=True)
            snapshot = _usable_snapshot(session, project)
            if (snapshot.row_count if snapshot else 0) == project.image_count:
                return run.finish(session, {"embedded": project.embedded_count})
            if session.scalar(select(exists().where(Job.state == "queued", Job.queue == "embed"))):
                return run.continue_later(session)


def _embed_chunk(run: Run) -> None:
    pace = run.resources.images_per_second or 0
    with run.backend.read() as session:
        size = min(LARGEST_CHUNK, max(SMALLEST_CHUNK, int(pace * CHUNK_SECONDS)))
        images = _next_images(session, run.project_id, size)
    if not images:
        return
    started = time.monotonic()
    readers = [partial(_read, run, image) for image in images]
    embeddings = run.resources.gently(embed_files, run.resources.encoder, readers)
    if len(images) >= SMALLEST_CHUNK:
        measured = len(images) / (time.monotonic() - started)
        run.resources.images_per_second = 0.7 * (pace or measured) + 0.3 * measured
    key = write_shard(run.backend.blobs, run.project_id, images, embeddings)
    with run.publish() as session:
        project = get_project(session, run.project_id, lock=True)
        add_shard(session, project, images, key)
        _report(run, session, project)


def _next_images(session: Session, project_id: str, count: int) -> Sequence[Image]:
    """Answered images first, then in the order that they are served while there is no ranking."""
    images: list[Image] = []
    for state in ("answered", "skipped", "open"):
        waiting = select(Image).filter_by(project_id=project_id, embedded=False, state=state)
        images += session.scalars(waiting.order_by(Image.random_key.desc()).limit(count - len(images)))
    return images


def _read(run: Run, image: Image) -> bytes:
    try:
        return run.backend.blobs.read(original_key(image.sha256))
    except FileNotFoundError:
        raise NotFound(
            f"The file of {image.name!r} is missing from the data folder. Upload it again."
        ) from None


def _report(run: Run, session: Session, project: Project) -> None:
    run.report(session, project.embedded_count, project.image_count, run.resources.images_per_second)


def _snapshot_if_due(run: Run, version: str) -> None:
    with run.backend.read() as session:
        project = get_project(session, run.project_id)
        previous = _usable_snapshot(session, project)
    rows, covered = project.embedded_count, previous.row_count if previous else 0
    label_waits = project.ranked_label_revision < project.label_revision and rows <= CHEAP_SNAPSHOT_ROWS
    if rows > covered and (rows == project.image_count or rows >= covered * SNAPSHOT_GROWTH or label_waits):
        snapshot = run.resources.gently(
            write_snapshot, run.backend, project.id, version, rows, previous, run.resources.device
        )
        with run.publish() as session:
            project = get_project(session, run.project_id, lock=True)
            session.add(snapshot)
            project.snapshot_id = snapshot.id
            setup_changed(session, project)


def _usable_snapshot(session: Session, project: Project) -> FeatureSnapshot | None:
    snapshot = session.get(FeatureSnapshot, project.snapshot_id) if project.snapshot_id else None
    return snapshot if snapshot and snapshot.encoder_version == project.encoder_version else None
