"""Appends answers to the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.resolution import histories_of, resolve, standing
from fewlabels_core.projects import request_ranking
from fewlabels_core.reserve import reserve_limit
from fewlabels_core.tables import Image, LabelBatch, LabelClass, LabelEvent, Lease, Project
from fewlabels_core.tables.labels import AnswerKind, Offer


@dataclass(frozen=True)
class Answer:
    image_id: str
    kind: AnswerKind = "class"
    class_id: str | None = None


def append_answers(
    session: Session,
    project: Project,
    batch: LabelBatch,
    answers: Sequence[Answer],
    lease_undone_until: datetime | None = None,
) -> None:
    """Record the answers in order, in the caller's transaction, which must hold the project's lock."""
    images = _images_of(session, project, answers)
    _check_classes(session, project, answers)
    session.add(batch)
    session.flush()

    histories = histories_of(session, list(images))
    leases = session.scalars(select(Lease).where(Lease.image_id.in_(images))).all()
    offers: dict[str, Offer] = {lease.image_id: lease for lease in leases if lease.user_id == batch.user_id}
    touched: dict[str, LabelEvent] = {}
    for answer in answers:
        history = histories[answer.image_id]
        undone = None
        if answer.kind == "retract":
            own = [event for event in standing(history) if event.user_id == batch.user_id]
            if not own:
                continue
            undone = offers[answer.image_id] = own[-1]
        project.label_revision += 1
        event = LabelEvent(
            project_id=project.id,
            number=project.label_revision,
            image_id=answer.image_id,
            user_id=batch.user_id,
            batch_id=batch.id,
            source=batch.source,
            kind=answer.kind,
            class_id=answer.class_id,
            retracts=undone.number if undone else None,
            **_offer_fields(offers.get(answer.image_id)),
        )
        session.add(event)
        history.append(event)
        touched[answer.image_id] = event
    if not touched:
        return

    open_audits = [i for i in images.values() if i.state == "open" and i.random_key < reserve_limit(project)]
    resolve(session, project, [images[image_id] for image_id in touched], histories)
    answered_audits = sum(image.state != "open" for image in open_audits)
    project.audits_requested = max(0, project.audits_requested - answered_audits)

    held_by_others = {lease.image_id for lease in leases if lease.user_id != batch.user_id}
    undone_ids = {image_id for image_id, event in touched.items() if event.kind == "retract"}
    ended = set(touched) - (undone_ids & held_by_others)
    session.execute(delete(Lease).where(Lease.image_id.in_(ended)))
    if lease_undone_until:
        # Whoever undoes an answer is about to give another, so nobody else should get the image.
        session.add_all(
            Lease(
                image_id=image_id,
                user_id=batch.user_id,
                project_id=project.id,
                expires_at=lease_undone_until,
                **_offer_fields(touched[image_id]),
            )
            for image_id in undone_ids - held_by_others
        )
    request_ranking(session, project)


def _offer_fields(offer: Offer | None) -> dict[str, object]:
    return {name: getattr(offer, name, None) for name in ("picked_by", "suggested_class_id", "model_version")}


def _images_of(session: Session, project: Project, answers: Sequence[Answer]) -> dict[str, Image]:
    # Looked up by id alone: given the project too, SQLite may choose to walk the whole pool.
    found = session.scalars(select(Image).where(Image.id.in_({answer.image_id for answer in answers})))
    images = {image.id: image for image in found if image.project_id == project.id}
    for answer in answers:
        if answer.image_id not in images:
            raise InvalidInput(f"This project has no image {answer.image_id!r}. Nothing was saved.")
    return images


def _check_classes(session: Session, project: Project, answers: Sequence[Answer]) -> None:
    named = {answer.class_id for answer in answers if answer.class_id is not None}
    found = session.scalars(select(LabelClass).where(LabelClass.id.in_(named)))
    if unknown := named - {label_class.id for label_class in found if label_class.project_id == project.id}:
        raise InvalidInput(f"This project has no class with the id {min(unknown)!r}. Nothing was saved.")
