"""Which workers are alive. A busy worker answers no ping, so each writes a heartbeat instead."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from fewlabels_core.jobs import states
from fewlabels_core.prepared import Link, Prepared, given
from fewlabels_core.settings import Settings
from fewlabels_core.tables import Job, Worker, now

_arrival = insert(Worker)
_BEAT = Prepared(
    _arrival.on_conflict_do_update(
        index_elements=[Worker.id],
        set_={name: _arrival.excluded[name] for name in ("device", "heartbeat_at")},
    )
)
_TOUCH = Prepared(update(Job).filter_by(id=given("job"), claim=given("held")).values(touched_at=given("now")))


def beat(link: Link, worker_id: str, queues: Sequence[str], device: str | None = None) -> None:
    _BEAT.run(link, id=worker_id, queues=list(queues), device=device, heartbeat_at=now())


def keep_claim(link: Link, job_id: str, claim: str | None) -> None:
    _TOUCH.run(link, job=job_id, held=claim, now=now())


def live_workers(session: Session, settings: Settings) -> Sequence[Worker]:
    since = now() - timedelta(seconds=settings.worker_timeout_seconds)
    return session.scalars(select(Worker).where(Worker.heartbeat_at > since)).all()


def served_queues(workers: Sequence[Worker]) -> set[str]:
    return {queue for worker in workers for queue in worker.queues}


def bury(session: Session, worker_id: str) -> None:
    """Forget a worker that is known to have died, and free its job without waiting for the timeout."""
    session.execute(delete(Worker).where(Worker.id == worker_id))
    for job in session.scalars(select(Job).where(Job.state == "running", Job.worker_id == worker_id)).all():
        states.recover(session, job)


def start_afresh(session: Session) -> None:
    """With no worker running: forget them all, and ring for whatever was left unfinished."""
    session.execute(delete(Worker))
    for job in session.scalars(select(Job).where(Job.state.in_(states.ACTIVE)).order_by(Job.id)).all():
        states.requeue(session, job)
