from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, NotFound, existing
from fewlabels_core.jobs import states
from fewlabels_core.jobs.kind import Routine
from fewlabels_core.jobs.kinds import EMBED, KINDS, RECOUNT
from fewlabels_core.pool.removal import predates_a_removal
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Job
from fewlabels_core.tables.jobs import JobState
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page, PageRequest


def list_jobs(
    backend: Backend, project_id: str | None, state: JobState | None, paging: PageRequest
) -> Page[JobView]:
    routine = [kind.name for kind in KINDS.values() if isinstance(kind, Routine)]
    query = select(Job).where(Job.queue != "infer", Job.kind.not_in(routine) | (Job.state == "failed"))
    if project_id is not None:
        query = query.where(Job.project_id == project_id)
    if state is not None:
        query = query.where(Job.state == state)
    with backend.read() as session:
        return paging.fetch(session, query, Job.id, JobView.model_validate, newest_first=True)


def get(backend: Backend, job_id: str) -> JobView:
    with backend.read() as session:
        return JobView.model_validate(_job(session, job_id))


def cancel(backend: Backend, job_id: str) -> JobView:
    with backend.write() as session:
        job = _job(session, job_id, lock=True)
        if job.state == "done":
            raise Conflict("This job is done already.")
        if job.kind == RECOUNT.name:
            raise Conflict("Only some of the answers would count. Let it end, and then undo it.")
        states.cancel(job)
        return JobView.model_validate(job)


def retry(backend: Backend, job_id: str) -> JobView:
    with backend.write() as session:
        job = _job(session, job_id, lock=True)
        if job.state not in ("failed", "cancelled"):
            raise Conflict(f"Only a failed or cancelled job can be tried again; this one is {job.state}.")
        if job.kind == EMBED.name:
            job = EMBED.ensure(session, job.project_id)  # a newer one may be under way
        else:
            states.restart(session, job)
        return JobView.model_validate(job)


def file_path(backend: Backend, job_id: str, name: str) -> Path:
    with backend.read() as session:
        job = _job(session, job_id)
        if name not in (job.result or {}).get("files", ()):
            raise NotFound(f"This job has made no file named {name!r}.")
        if predates_a_removal(session, job):
            raise NotFound(
                "Some of the pool has been removed since this export, which may hold it. Export again."
            )
    if not (path := backend.blobs.path(f"{job_folder(job.id)}/{name}")).exists():
        raise NotFound("An export's files are kept for a day. Export again.")
    return path


def _job(session: Session, job_id: str, *, lock: bool = False) -> Job:
    return existing(session.get(Job, job_id, with_for_update=lock or None), "job", job_id)
