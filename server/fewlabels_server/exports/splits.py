"""Brings a project's stored split up to date with its labels."""

import time
import zlib

import anyio
import numpy as np
from fastapi.concurrency import run_in_threadpool
from numpy.typing import NDArray
from sqlalchemy import func, select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, Unavailable
from fewlabels_core.exports.splitting import NO_KIN, NO_PART, NO_STRATUM, Numbers, Parts, assign, families
from fewlabels_core.jobs.kinds import EMBED, GROUP
from fewlabels_core.jobs.workers import live_workers, served_queues
from fewlabels_core.pool.groups.storing import stored_groups
from fewlabels_core.pool.missing import missing_numbers
from fewlabels_core.projects import changing_project, reading_project
from fewlabels_core.storage.arrays import padded
from fewlabels_core.tables import Job, Split
from fewlabels_server.exports.schemas import ExportOptions
from fewlabels_server.gallery.index import IMPORT, MODEL, NONE, PERSON
from fewlabels_server.gallery.pool import PoolView

MOST_SPLITS = 50
PATIENCE_SECONDS = 300
_WAY_OUT = "Try again later, or give `near_copies=false` to split without looking for them."


async def parts_for(backend: Backend, project_id: str, options: ExportOptions) -> Parts | None:
    """By image number. It waits while the images that are labeled now may still turn out to have kin."""
    if options.shares is None:
        return None
    started, size = time.monotonic(), await run_in_threadpool(_pool_size, backend, project_id)
    while (parts := await run_in_threadpool(_settled, backend, project_id, options, size)) is None:
        if (waited := time.monotonic() - started) > PATIENCE_SECONDS:
            raise Unavailable(f"The search for groups and near-copies has not ended. {_WAY_OUT}")
        await anyio.sleep(min(2, 0.1 + waited / 10))
    return parts


def _pool_size(backend: Backend, project_id: str) -> int:
    with reading_project(backend, project_id) as (_, project):
        return project.pool.image_count


def _settled(backend: Backend, project_id: str, options: ExportOptions, size: int) -> Parts | None:
    """None if it is too early. Images from number `size` on are left to a later export."""
    shares = options.shares
    assert shares
    name = ",".join(f"{share:g}" for share in shares)
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        strata = _strata(pool, options.machine_labels, size)
        stored = row.parts if (row := session.get(Split, (project_id, name))) else b""
        earlier = padded(np.frombuffer(stored, np.int8), pool.size, NO_PART)
        if (kinships := _kinships(pool, options, (strata != NO_STRATUM) & (earlier == NO_PART))) is None:
            return None
    parts = assign(earlier, strata, families(*kinships), shares, zlib.crc32(project_id.encode()))
    if not np.array_equal(parts, earlier):
        with changing_project(backend, project_id) as (session, _):
            if (row.parts if (row := session.get(Split, (project_id, name))) else b"") != stored:
                return None
            kept = select(func.count()).where(Split.project_id == project_id)
            if not row and session.scalar(kept) == MOST_SPLITS:
                raise Conflict(
                    f"A project keeps at most {MOST_SPLITS} splits. Use the shares of one of them."
                )
            session.merge(Split(project_id=project_id, shares=name, parts=parts.tobytes()))
    return parts


def _strata(pool: PoolView, with_machine: bool, size: int) -> Numbers:
    """Machine labels are strata of their own, so that the split is as even without them."""
    standing, classes = pool.answers.standing, pool.main_classes.astype(np.int64)
    is_wanted = np.isin(standing, (PERSON, IMPORT, MODEL, NONE)) & (with_machine | (standing != MODEL))
    is_wanted[size:] = False
    return np.where(is_wanted, 2 * (classes + 1) + (standing == MODEL), NO_STRATUM)


def _kinships(pool: PoolView, options: ExportOptions, is_new: NDArray[np.bool_]) -> list[Numbers] | None:
    project, groups = pool.project, np.full(pool.size, NO_KIN)
    if project.pool.is_regrouping:
        _require_progress(pool, GROUP.latest(pool.session, project.id))
        return None
    for number, group, _ in stored_groups(pool.session, project.id):
        groups[number] = group
    if not options.near_copies:
        return [groups]
    is_awaited = is_new & ~pool.column("copies", "compared", False, np.bool_)
    is_awaited[[*missing_numbers(pool.session, project), *project.pool.without_vector]] = False
    if is_awaited.any():
        _require_progress(pool, EMBED.latest(pool.session, project.id))
        return None
    return [groups, pool.column("copies", "duplicates", NO_KIN, np.int32).astype(np.int64)]


def _require_progress(pool: PoolView, job: Job | None) -> None:
    """Raises where waiting would not help."""
    cause = None
    if "embed" not in served_queues(live_workers(pool.session, pool.backend.settings)):
        cause = "No worker is running"
    elif pool.freshness["notice"] or (job and job.state in ("failed", "cancelled")):
        cause = "A job that it needs has stopped, as the list of jobs tells"
    elif job and (job.seconds_left or 0) > PATIENCE_SECONDS:
        cause = f"The model needs about {(job.seconds_left or 0) / 60:.0f} more minutes to look at the pool"
    if cause:
        raise Conflict(f"A split keeps groups and near-copies together. {cause}. {_WAY_OUT}")
