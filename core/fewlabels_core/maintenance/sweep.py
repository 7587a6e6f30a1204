"""Repairs what a lost message or a dead worker left undone, and starts what has come due."""

from datetime import timedelta

from sqlalchemy import ColumnElement, case, delete, select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import is_due, stamp_of, zero_shot_kind
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import IS_UNMARKED
from fewlabels_core.jobs import states
from fewlabels_core.jobs.kind import JobKind
from fewlabels_core.jobs.kinds import CERTIFY, CHANGE_ENCODERS, EMBED, GROUP, KINDS, RANK, REPAIR, WEIGH
from fewlabels_core.jobs.workers import live_workers, served_queues
from fewlabels_core.projects import select_living
from fewlabels_core.settings import Settings
from fewlabels_core.tables import (
    Certificate,
    Damage,
    Job,
    PoolAnalysis,
    Project,
    ProjectLabels,
    ProjectModel,
    ProjectPool,
    ProjectQueue,
    Worker,
    now,
)
from fewlabels_core.tables.project_parts import TEXT
from fewlabels_core.training.policy import start_due_trainings

NOTIFY_AGAIN_AFTER = timedelta(seconds=2)
WEIGH_AGAIN_AFTER = timedelta(seconds=5)
RETRY_FAILED_AFTER = timedelta(seconds=60)
_ENDS = ("done", "cancelled")


def sweep(backend: Backend) -> None:
    with backend.write(durable=False) as session:
        recover_silent_jobs(session, backend.settings)
        _notify_of_waiting_jobs(session, backend.settings)
        _resume_projects(session, backend.settings)
        _resume_zero_shot(session)
        start_due_trainings(session)


def recover_silent_jobs(session: Session, settings: Settings) -> None:
    since = now() - timedelta(seconds=settings.worker_timeout_seconds)
    for job in session.scalars(select(Job).where(Job.state == "running", Job.touched_at < since)).all():
        states.recover(session, job)
    session.execute(delete(Worker).where(Worker.heartbeat_at < since))


def _notify_of_waiting_jobs(session: Session, settings: Settings) -> None:
    # Only an idle worker has missed a message; notifying a busy or absent one would just pile them up.
    busy = set(session.scalars(select(Job.worker_id).where(Job.state == "running")))
    idle = served_queues([worker for worker in live_workers(session, settings) if worker.id not in busy])
    waiting = select(Job).where(
        Job.state == "queued", Job.queue.in_(idle), Job.touched_at < now() - NOTIFY_AGAIN_AFTER
    )
    for job in session.scalars(waiting.order_by(Job.id)).all():
        states.requeue(session, job)


def _resume_projects(session: Session, settings: Settings) -> None:
    to_embed = ProjectPool.embeddable_count - ProjectModel.embedded_count
    usual = case((ProjectPool.media == TEXT, settings.sentence_encoder), else_=settings.encoder)
    unembedded = (to_embed > 0) | (ProjectModel.encoder != usual)
    unranked = ProjectModel.snapshot_id.is_not(None) & (
        (ProjectQueue.ranked_setup_revision < ProjectQueue.setup_revision)
        | (ProjectQueue.ranked_label_revision < ProjectLabels.label_revision) & (to_embed == 0)
    )
    unweighed = ProjectLabels.weighed_revision < ProjectLabels.team_revision
    certifying = select(Certificate.project_id).where(IS_UNMARKED)
    damaged = select(Damage.project_id).where(Damage.loss.is_(None))
    # Which projects each job is due in, and how long it rests after an end other than failure.
    due: list[tuple[JobKind, ColumnElement[bool], dict[str, timedelta]]] = [
        (EMBED, unembedded, {"done": timedelta(0)}),
        (CHANGE_ENCODERS, ProjectModel.next_encoders.is_not(None) & ~unembedded, {"done": timedelta(0)}),
        (RANK, unranked, {}),
        (GROUP, ProjectPool.grouped_revision < ProjectPool.grouping_revision, {}),
        (WEIGH, unweighed, dict.fromkeys(_ENDS, WEIGH_AGAIN_AFTER)),
        (CERTIFY, Project.id.in_(certifying), dict.fromkeys(_ENDS, RETRY_FAILED_AFTER)),
        (REPAIR, Project.id.in_(damaged), {}),
    ]
    for kind, is_behind, rests in due:
        rests["failed"] = RETRY_FAILED_AFTER
        for project_id in session.scalars(select_living(Project.id).where(is_behind)).all():
            job = kind.latest(session, project_id)
            if job is None or (job.state in rests and job.touched_at <= now() - rests[job.state]):
                kind.ensure(session, project_id)


def _resume_zero_shot(session: Session) -> None:
    understands_words = ProjectModel.text_search | (ProjectPool.media == TEXT)
    for project in session.scalars(select_living(Project).where(understands_words)).all():
        if (stamp := stamp_of(project, kind := zero_shot_kind(project))) is None:
            continue
        made = session.scalar(select(PoolAnalysis.stamp).filter_by(project_id=project.id, kind=kind))
        if made != stamp and is_due(session, project, kind):
            KINDS[kind].ensure(session, project.id)
