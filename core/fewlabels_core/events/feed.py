"""Collects a transaction's events, and appends them as it ends. So none is lost, and none is untrue."""

import time
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from sqlalchemy import BigInteger, bindparam, func, insert, select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, given
from fewlabels_core.tables import FeedEvent, now

EventType = Literal[
    "images.added",
    "images.renamed",
    "images.removed",
    "images.restored",
    "images.missing",
    "images.found",
    "labels.changed",
    "labels.certified",
    "labels.withdrawn",
    "labels.class_renamed",
    "labels.class_merged",
    "labels.class_deleted",
    "labels.class_restored",
    "model.updated",
    "model.trained",
    "certificate.started",
    "certificate.auditing",
    "certificate.certified",
    "certificate.suspended",
    "certificate.cancelled",
    "certificate.revoked",
    "job.done",
    "job.failed",
    "job.cancelled",
]
# That keeps a webhook's body near the 20 kB that receivers expect.
IMAGES_AN_EVENT = 100

_clock = bindparam("clock", type_=BigInteger)
_ahead = select(FeedEvent.number + 1).where(
    FeedEvent.project_id == given("project"), FeedEvent.number >= _clock
)
_APPEND = Prepared(
    insert(FeedEvent).values(
        project_id=given("project"),
        number=func.coalesce(_ahead.order_by(FeedEvent.number.desc()).limit(1).scalar_subquery(), _clock),
        type=given("type"),
        at=given("at"),
        facts=given("facts"),
    )
)


class Labeled(NamedTuple):
    """An image's label after a change. It is stored as a list."""

    number: int
    answer: str | None = None
    source: str | None = None
    # The class. For a machine label it is the certificate, whose file has the class.
    given_id: str | None = None
    multi_hot: str | None = None

    @classmethod
    def unanswered(cls, number: int, certificate_id: str | None) -> "Labeled":
        return cls(number, "class", "model", certificate_id) if certificate_id else cls(number)


def announce(session: Session, project_id: str, type: EventType, **facts: Any) -> None:
    _pending(session).append((project_id, type, facts))


def announce_images(
    session: Session, project_id: str, type: EventType, images: Iterable[int | Labeled]
) -> None:
    """By their numbers. They join the event before, if that is of the same type and has room."""
    pending = _pending(session)
    for image in images:
        if not (pending and pending[-1][:2] == (project_id, type) and _has_room(pending[-1][2])):
            announce(session, project_id, type, images=[])
        pending[-1][2]["images"].append(image)


def append_announced(session: Session) -> None:
    """A project has one writer at a time, so its events are numbered in the order of their commits."""
    session.flush()
    for project_id, type, facts in _pending(session):
        _APPEND.write(
            session, project=project_id, clock=time.time_ns() // 1000, type=type, at=now(), facts=facts
        )


def _has_room(facts: dict[str, Any]) -> bool:
    return len(facts["images"]) < IMAGES_AN_EVENT


def _pending(session: Session) -> list[tuple[str, EventType, dict[str, Any]]]:
    pending: list[tuple[str, EventType, dict[str, Any]]] = session.info.setdefault("events", [])
    return pending
