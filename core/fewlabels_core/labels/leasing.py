"""Decides which images a person gets next. Nothing here grows with the pool, and no model runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from fewlabels_core.projects import request_ranking
from fewlabels_core.reserve import reserve_limit
from fewlabels_core.tables import Image, Label, LabelClass, Lease, Project, QueueEntry, now

_UNLEASED = ~exists().where(Lease.image_id == Image.id)


@dataclass(frozen=True)
class Pick:
    image: Image
    picked_by: str
    score: float | None = None
    suggestion: LabelClass | None = None
    confidence: float | None = None


def lease_images(
    session: Session, project: Project, user_id: str, count: int, until: datetime, include_skipped: bool
) -> list[Pick]:
    """Lease up to `count` images that nobody holds. The transaction must hold the project's lock."""
    session.execute(delete(Lease).where(Lease.project_id == project.id, Lease.expires_at <= now()))
    teaching = ranked_picks(session, project, count, unleased=True)
    if len(teaching) < count:
        filler = _random_picks(session, project, count, besides=teaching)
        teaching += filler
        if filler:
            request_ranking(session, project)

    audit_slots = _audit_slots(session, project, count)
    # The reserve also fills in at the end, so that every image gets its turn.
    audits = _audit_picks(session, project, max(len(audit_slots), count - len(teaching)))
    picks = []
    for slot in range(count):
        source = audits if (slot in audit_slots and audits) or not teaching else teaching
        if source:
            picks.append(source.pop(0))
    if include_skipped and len(picks) < count:
        picks += _skipped_picks(session, project, count - len(picks))

    session.add_all(
        Lease(
            image_id=pick.image.id,
            user_id=user_id,
            project_id=project.id,
            expires_at=until,
            picked_by=pick.picked_by,
            suggested_class_id=pick.suggestion.id if pick.suggestion else None,
            model_version=project.model_version,
        )
        for pick in picks
    )
    return picks


def ranked_picks(session: Session, project: Project, count: int, *, unleased: bool) -> list[Pick]:
    """The open images at the top of the stored ranking."""
    query = (
        select(QueueEntry, Image, LabelClass)
        .join(Image, Image.id == QueueEntry.image_id)
        .outerjoin(LabelClass, LabelClass.id == QueueEntry.class_id)
        .where(QueueEntry.project_id == project.id, Image.state == "open")
        .where(Image.random_key >= reserve_limit(project))
        .order_by(QueueEntry.rank)
        .limit(count)
    )
    rows = session.execute(query.where(_UNLEASED) if unleased else query)
    return [
        Pick(image, entry.picked_by, entry.score, named, entry.confidence) for entry, image, named in rows
    ]


def _free_images(project: Project) -> Select[Image]:
    return select(Image).where(Image.project_id == project.id, Image.state == "open", _UNLEASED)


def _random_picks(session: Session, project: Project, count: int, besides: Sequence[Pick]) -> list[Pick]:
    # Highest keys first, which is the order of embedding: early labels reach the model soonest.
    query = (
        _free_images(project)
        .where(Image.random_key >= reserve_limit(project), Image.id.not_in([p.image.id for p in besides]))
        .order_by(Image.random_key.desc())
    )
    return [Pick(image, "unranked") for image in session.scalars(query.limit(count - len(besides)))]


def _audit_slots(session: Session, project: Project, count: int) -> set[int]:
    """Which of the next `count` places go to the reserve: those that the admin asked for, then the share."""
    if not reserve_limit(project):
        return set()
    owed = project.audits_requested
    if owed:
        held = select(func.count()).where(Lease.project_id == project.id, Lease.picked_by == "audit")
        owed = min(count, max(0, owed - session.execute(held).scalar_one()))
    slots = set(range(owed))
    for slot in range(owed, count):
        project.audit_credit = round(project.audit_credit + project.audit_share, 9)
        if project.audit_credit >= 1:
            project.audit_credit -= 1
            slots.add(slot)
    return slots


def _audit_picks(session: Session, project: Project, count: int) -> list[Pick]:
    if not count:
        return []
    query = _free_images(project).where(Image.random_key < reserve_limit(project)).order_by(Image.random_key)
    return [Pick(image, "audit") for image in session.scalars(query.limit(count))]


def _skipped_picks(session: Session, project: Project, count: int) -> list[Pick]:
    query = (
        select(Image)
        .join(Label)
        .where(Label.project_id == project.id, Label.kind == "skip", _UNLEASED)
        .order_by(Label.event_number)
    )
    return [Pick(image, "skipped") for image in session.scalars(query.limit(count))]
