"""One damaged file is rarely alone, and each is made from others. So a repair checks all of a project's."""

import logging
from collections.abc import Callable
from functools import partial

from sqlalchemy import delete, select

from fewlabels_core.analyses import WARM_START_GUESSES
from fewlabels_core.backend import Backend
from fewlabels_core.jobs.kinds import WARM_START
from fewlabels_core.maintenance.inventory import files_of
from fewlabels_core.pool.missing import in_threads, require_storage
from fewlabels_core.projects import reading_project
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.storage.integrity import is_stored_intact
from fewlabels_core.tables import Damage, FeatureSnapshot, PoolAnalysis
from fewlabels_worker.embedding.snapshots import features_key
from fewlabels_worker.repair.certificates import repair_certificates
from fewlabels_worker.repair.losses import leave_a_lost_network, loss_in_words
from fewlabels_worker.repair.pool_encoders import repair_pool_encoders
from fewlabels_worker.repair.shards import repair_shards
from fewlabels_worker.repair.snapshots import repair_snapshots
from fewlabels_worker.repair.tile_backgrounds import repair_tile_background
from fewlabels_worker.repair.versions import repair_versions
from fewlabels_worker.runtime.run import Run

log = logging.getLogger(__name__)


def repair_project(run: Run) -> None:
    backend, gently = run.backend, run.gently
    waiting = select(Damage.key).filter_by(project_id=run.project_id, loss=None)
    with backend.read() as session:
        reported = set(session.scalars(waiting))
    found, lost = set[str](), set[str]()
    # A file that was pruned or replaced as it was about to be read is reported too.
    if damaged_among(backend, reported & stored_files(backend, run.project_id)):
        require_storage(backend, run.project_id)
        lost = found = gently(damaged_among, backend, stored_files(backend, run.project_id))
        for step in _STEPS:
            before = stored_files(backend, run.project_id)
            step(run, lost)
            files = stored_files(backend, run.project_id)
            lost = damaged_among(backend, files & lost | files - before)
        backend.blobs.delete_files(found - files)
    with run.publish() as session:
        project = run.project(session, lock=True)
        session.execute(delete(Damage).where(Damage.key.in_(reported | found)))
        for key in sorted(lost):
            log.error("%s", loss := loss_in_words(session, project, key))
            session.merge(Damage(key=key, project_id=project.id, loss=loss))
        leave_a_lost_network(session, project, lost)
        if found:
            setup_changed(session, project)
        if session.scalar(waiting.limit(1)):
            run.continue_later(session)
        else:
            run.finish(session, {"repaired": sorted(found - lost), "lost": sorted(lost)})


def stored_files(backend: Backend, project_id: str) -> set[str]:
    """The keys of a project's arrays. Of the feature caches, only that in use has to be there."""
    with reading_project(backend, project_id) as (session, project):
        keys = files_of(session, project)
        snapshots = session.scalars(select(FeatureSnapshot).filter_by(project_id=project_id)).all()
    caches = {features_key(snapshot): snapshot.id for snapshot in snapshots}
    in_use = project.model.snapshot_id
    return keys | {key for key in caches if caches[key] == in_use or backend.blobs.exists(key)}


def damaged_among(backend: Backend, keys: set[str]) -> set[str]:
    intact = in_threads(partial(is_stored_intact, backend.blobs), keys)
    return {key for key, is_intact in zip(keys, intact, strict=True) if not is_intact}


def _repair_analyses(run: Run, damaged: set[str]) -> None:
    """Most are made again when someone looks. Only training makes a density; ranking needs a warm start."""
    with run.publish() as session:
        gone = delete(PoolAnalysis).filter_by(project_id=run.project_id)
        gone = gone.where(PoolAnalysis.blob_key.in_(damaged), PoolAnalysis.kind != "density")
        rows = session.execute(
            gone.returning(PoolAnalysis.kind, PoolAnalysis.blob_key, PoolAnalysis.previous_key)
        ).all()
        if any(kind == WARM_START_GUESSES for kind, _, _ in rows):
            WARM_START.ensure(session, run.project_id)
    run.backend.blobs.delete_files(key for _, *keys in rows for key in keys if key)


# Each may read what those before it have made.
_STEPS: tuple[Callable[[Run, set[str]], None], ...] = (
    repair_tile_background,
    repair_pool_encoders,
    repair_shards,
    repair_snapshots,
    _repair_analyses,
    repair_versions,
    repair_certificates,
)
