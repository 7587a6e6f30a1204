"""Appends answers to the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.leasing import ADD_LEASE
from fewlabels_core.labels.resolution import IMAGE, ImageRow, resolve, standing
from fewlabels_core.prepared import Prepared, Query, fields_of, given
from fewlabels_core.projects import lock_project, request_ranking
from fewlabels_core.reserve import UNANSWERED, reserve_limit
from fewlabels_core.tables import LabelBatch, LabelClass, LabelEvent, Lease, Project, new_id, now
from fewlabels_core.tables.labels import AnswerKind, LabelSource


@dataclass(frozen=True)
class Answer:
    image_id: str
    kind: AnswerKind = "class"
    class_id: str | None = None
    # What a retraction takes back, if not its user's latest answer.
    event: int | None = None


class Batch(NamedTuple):
    """Who answers. A batch whose key was seen before is a retry."""

    project_id: str
    user_id: str | None
    source: LabelSource
    idempotency_key: str | None = None
    body_hash: str | None = None
    # The page that the answers were given on, if not the queue.
    via: str | None = None
    import_id: str | None = None


class _Offer(NamedTuple):
    picked_by: str | None = None
    suggested_class_id: str | None = None
    model_version: int | None = None


_EARLIER_BODY = Prepared(
    select(LabelBatch.body_hash).filter_by(
        project_id=given("project_id"), user_id=given("user_id"), idempotency_key=given("idempotency_key")
    )
)
_CLASS = Prepared(
    select(LabelClass.name, LabelClass.retired, LabelClass.merged_into_id).filter_by(
        id=given("named"), project_id=given("project")
    )
)
_LEASED_AS = Query(_Offer, fields_of(Lease, _Offer).filter_by(image_id=given("image"), user_id=given("user")))
_ANSWERED_AS = Query(
    _Offer, fields_of(LabelEvent, _Offer).filter_by(project_id=given("project"), number=given("event"))
)
_HOLDERS = Prepared(select(Lease.user_id).filter_by(image_id=given("image")))
_END_LEASES = Prepared(delete(Lease).filter_by(image_id=given("image")))
_ADD_BATCH = Prepared(insert(LabelBatch))
_ADD_EVENT = Prepared(insert(LabelEvent))
_ADVANCE = Prepared(
    update(Project)
    .filter_by(id=given("project"))
    .values(label_revision=given("revision"), audits_requested=given("audits"))
)


def append_answers(
    session: Session, batch: Batch, answers: Sequence[Answer], lease_undone_until: datetime | None = None
) -> None:
    """Record the answers in order, in the caller's transaction, which an error must roll back."""
    project = lock_project(session, batch.project_id)
    if _is_retry(session, batch):
        return
    batch_id, number, audits = new_id(), project.label_revision, project.audits_requested
    _ADD_BATCH.run(session, id=batch_id, **batch._asdict())
    for answer in answers:
        image = _checked_image(session, project.id, answer)
        undone = None
        if answer.kind == "retract":
            own = [
                event
                for event in standing(session, image.id)
                if (event.number == answer.event if answer.event else event.user_id == batch.user_id)
            ]
            if not own:
                continue
            undone = own[-1].number
            offer = _ANSWERED_AS.first(session, project=project.id, event=undone)
        else:
            offer = _LEASED_AS.first(session, image=image.id, user=batch.user_id)
            offer = (offer or _Offer())._replace(picked_by=batch.via) if batch.via else offer
            audits -= image.state in UNANSWERED and image.random_key < reserve_limit(project)
        number += 1
        facts = batch._asdict() | vars(answer) | (offer or _Offer())._asdict()
        _ADD_EVENT.run(session, number=number, batch_id=batch_id, retracts=undone, created_at=now(), **facts)
        resolve(session, image, image.state == "removed")

        if undone and any(holder != batch.user_id for (holder,) in _HOLDERS.run(session, image=image.id)):
            continue
        _END_LEASES.run(session, image=image.id)
        if undone and lease_undone_until:
            # Whoever undoes an answer is about to give another, so nobody else should get the image.
            ADD_LEASE.run(session, expires_at=lease_undone_until, **facts)
    if number > project.label_revision:
        _ADVANCE.run(session, project=project.id, revision=number, audits=max(0, audits))
        request_ranking(session, project)


def _is_retry(session: Session, batch: Batch) -> bool:
    earlier = _EARLIER_BODY.run(session, **batch._asdict()) if batch.idempotency_key else []
    if earlier and earlier[0][0] != batch.body_hash:
        raise InvalidInput("This Idempotency-Key was used before with other labels. Nothing was saved.")
    return bool(earlier)


def _checked_image(session: Session, project_id: str, answer: Answer) -> ImageRow:
    image = IMAGE.first(session, image=answer.image_id)
    if image is None or image.project_id != project_id:
        raise InvalidInput(f"This project has no image {answer.image_id!r}. Nothing was saved.")
    if answer.class_id is not None:
        found = _CLASS.run(session, named=answer.class_id, project=project_id)
        if not found:
            raise InvalidInput(
                f"This project has no class with the id {answer.class_id!r}. Nothing was saved."
            )
        [(name, is_retired, heir_id)] = found
        if is_retired and heir_id is None:
            raise InvalidInput(f"The class {name!r} was deleted. Nothing was saved.")
    return image
