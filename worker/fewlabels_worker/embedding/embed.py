"""Embeds the pool chunk by chunk, with snapshots on the way, so that ranking starts long before the end."""

import time
from contextlib import suppress

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import stamp_of
from fewlabels_core.jobs.kinds import EMBED, READ_NAMES, WARM_START, Share
from fewlabels_core.pool.encoder_choice import refit_if_due
from fewlabels_core.pool.groups.setting import request_grouping
from fewlabels_core.projects.framing import Framing
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import FeatureSnapshot, Image, Project
from fewlabels_worker.embedding import CHUNK_SECONDS, LARGEST_CHUNK, Embedder
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.originals import embed_images
from fewlabels_worker.embedding.pool_encoders import fit_those_in_use
from fewlabels_worker.embedding.reuse import Reusable
from fewlabels_worker.embedding.shards import add_shard, embedded_numbers, use_encoder, write_shard
from fewlabels_worker.embedding.shares import call_helpers, hold_next_images
from fewlabels_worker.embedding.snapshots import write_snapshot
from fewlabels_worker.embedding.tile_backgrounds import make_background, needs_a_background
from fewlabels_worker.runtime.run import Run

# Snapshots at geometric sizes cost a small multiple of the last one. Small ones are cheap enough to make
# whenever a label is waiting for one.
SNAPSHOT_GROWTH = 1.25
CHEAP_SNAPSHOT_ROWS = 10_000
# A GPU embeds so quickly that they would still take most of its time. Those on the way get this share.
_SNAPSHOT_TIME_SHARE = 0.05


class _Replaced(Exception):
    """A promotion or a setting changed the project's encoder meanwhile."""


def embed_pool(run: Run) -> None:
    try:
        _embed_pool(run)
    except _Replaced:
        with run.publish() as session:
            run.continue_later(session)


def help_embed(run: Run[Share]) -> None:
    """Embeds chunks beside the project's own job, for as long as this worker has nothing else to do."""
    then = run.read_project()
    encoder = _embedder_in_use(run, then)
    reusable = Reusable(run.backend, then.id, encoder.version)
    with suppress(_Replaced):
        while encoder.version == run.params.encoder_version and _embed_chunk(run, encoder, reusable):
            with run.backend.read() as session:
                if run.others_are_waiting(session) or not EMBED.is_under_way(session, run.project_id):
                    break
    run.end()


def _embed_pool(run: Run) -> None:
    then = run.read_project()
    if fit_those_in_use(run, then):
        raise _Replaced
    encoder = _embedder_in_use(run, then)
    if needs_a_background(then, encoder):
        make_background(run, then, encoder)
        raise _Replaced
    with run.publish() as session:
        project = run.project(session, lock=True)
        if _inputs(project) != _inputs(then):
            raise _Replaced
        project.model.encoder = run.backend.settings.usual_encoder(project.pool.media)
        if project.model.encoder_version != encoder.version:
            use_encoder(
                session, project, encoder.version, embedded_numbers(run.backend, project.id, encoder.version)
            )
        run.job(session).error = run.job(session).error_code = None
        _report(run, session, project, encoder)
    rested_at, reusable = 0.0, Reusable(run.backend, then.id, encoder.version)
    while True:
        found_work = _embed_chunk(run, encoder, reusable)
        started = time.monotonic()
        if _snapshot_if_due(run, encoder.version, is_rested=started >= rested_at):
            rested_at = started + (time.monotonic() - started) / _SNAPSHOT_TIME_SHARE
        with run.publish() as session:
            project = _project_with(run, session, encoder.version)
            if needs_a_background(project, encoder):
                raise _Replaced
            snapshot = _usable_snapshot(session, project)
            if (snapshot.row_count if snapshot else 0) == project.pool.embeddable_count:
                refit_if_due(session, project)
                return run.finish(session, {"embedded": project.model.embedded_count})
            _report(run, session, project, encoder)
            if run.others_are_waiting(session):
                return run.continue_later(session)
            if not found_work:
                return run.continue_later(session, soon=False)  # helpers hold the last chunks


def _inputs(project: Project) -> tuple[object, ...]:
    return project.model.network_id, project.model.framing, project.model.encoder_version


def _embedder_in_use(run: Run, project: Project) -> Embedder:
    model = project.model
    return run.gently(
        run.kept(Encoders).embedder, model.network_id, Framing.of(model.framing), model.encoder_version
    )


def _project_with(run: Run, session: Session, encoder_version: str, *, lock: bool = True) -> Project:
    project = run.project(session, lock=lock)
    if project.model.encoder_version != encoder_version:
        raise _Replaced
    return project


def _chunk_size(run: Run, encoder: Embedder) -> int:
    pace = run.kept(Encoders).images_per_second.get(encoder.version, 0)
    return min(LARGEST_CHUNK, max(encoder.smallest_chunk, int(pace * CHUNK_SECONDS)))


def _embed_chunk(run: Run, encoder: Embedder, reusable: Reusable) -> bool:
    """False if no image was free."""
    if not (images := hold_next_images(run, _chunk_size(run, encoder))):
        return False
    pace = run.kept(Encoders).images_per_second.get(encoder.version, 0)
    started = time.monotonic()
    images, embeddings = embed_images(run, encoder, images, reusable)
    if not images:
        return True
    if len(images) >= encoder.smallest_chunk:
        measured = len(images) / (time.monotonic() - started)
        run.kept(Encoders).images_per_second[encoder.version] = 0.7 * (pace or measured) + 0.3 * measured
    key = write_shard(run.backend.blobs, run.project_id, images, embeddings)
    with run.publish() as session:
        project = _project_with(run, session, encoder.version)
        # Only if the project went to another encoder and came back meanwhile.
        if session.scalar(
            select(exists().where(Image.id.in_([image.id for image in images]), Image.embedded))
        ):
            raise _Replaced
        add_shard(session, project, images, key)
        run.job(session).losses = 0
    return True


def _report(run: Run, session: Session, project: Project, encoder: Embedder) -> None:
    workers = call_helpers(run, session, project, _chunk_size(run, encoder))
    pace = run.kept(Encoders).images_per_second.get(encoder.version, 0)
    run.report(session, project.model.embedded_count, project.pool.embeddable_count, workers * pace)


def _snapshot_if_due(run: Run, version: str, is_rested: bool) -> bool:
    with run.backend.read() as session:
        project = _project_with(run, session, version, lock=False)
        previous = _usable_snapshot(session, project)
    rows, covered = project.model.embedded_count, previous.row_count if previous else 0
    unranked = project.queue.ranked_label_revision < project.labels.label_revision
    label_waits = unranked and rows <= CHEAP_SNAPSHOT_ROWS
    has_grown = is_rested and rows >= covered * SNAPSHOT_GROWTH
    if rows <= covered or not (rows == project.pool.embeddable_count or has_grown or label_waits):
        return False
    snapshot = run.gently(
        write_snapshot, run.backend, project.id, version, rows, previous, run.resources.device
    )
    with run.publish() as session:
        project = _project_with(run, session, version)
        session.add(snapshot)
        project.model.snapshot_id = snapshot.id
        setup_changed(session, project)
        request_grouping(session, project, "duplicates")
        if project.model.warm_start and "head_key" in project.model.warm_start:
            WARM_START.ensure(session, project.id)
        if project.is_text and stamp_of(project, "names"):
            READ_NAMES.ensure(session, project.id)
    return True


def _usable_snapshot(session: Session, project: Project) -> FeatureSnapshot | None:
    snapshot = session.get(FeatureSnapshot, project.model.snapshot_id) if project.model.snapshot_id else None
    return snapshot if snapshot and snapshot.encoder_version == project.model.encoder_version else None
