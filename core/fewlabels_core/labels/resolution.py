"""Derives an image's label, and the project's counters, from the log."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from fewlabels_core.prepared import Prepared, Query, fields_of, given
from fewlabels_core.reserve import REPORTING
from fewlabels_core.tables import Image, Label, LabelClass, LabelEvent, Project


class ImageRow(NamedTuple):
    id: str
    project_id: str
    random_key: float
    state: str
    certificate_id: str | None


class Event(NamedTuple):
    number: int
    user_id: str | None
    kind: str
    class_id: str | None
    source: str
    retracts: int | None


IMAGE = Query(ImageRow, fields_of(Image, ImageRow).filter_by(id=given("image")))
_HISTORY = Query(Event, fields_of(LabelEvent, Event).filter_by(image_id=given("image")))
_TOMBSTONE = Prepared(select(LabelClass.merged_into_id).filter_by(id=given("named"), retired=True))
_DROP_LABEL = Prepared(delete(Label).filter_by(image_id=given("image")).returning(Label.kind, Label.class_id))
_ADD_LABEL = Prepared(insert(Label))
_SET_STATE = Prepared(update(Image).filter_by(id=given("image")).values(state=given("new_state")))
_COUNT_IN_CLASS = Prepared(
    update(LabelClass)
    .filter_by(id=given("named"))
    .values(label_count=LabelClass.label_count + given("change"))
)
_COUNT_IN_PROJECT = Prepared(
    update(Project)
    .filter_by(id=given("project"))
    .values(
        labeled_count=Project.labeled_count + given("labeled"),
        none_count=Project.none_count + given("none"),
        skipped_count=Project.skipped_count + given("skipped"),
        certified_count=Project.certified_count + given("certified"),
        reporting_answered_count=Project.reporting_answered_count + given("reporting"),
    )
)


def standing(session: Session, image_id: str) -> list[Event]:
    """The answers that nobody has taken back, oldest first."""
    history = sorted(_HISTORY.all(session, image=image_id))
    retracted = {event.retracts for event in history}
    return [event for event in history if event.kind != "retract" and event.number not in retracted]


def _winner(session: Session, image_id: str) -> Event | None:
    """The latest standing answer, except that a skip never replaces a decision."""
    winner = max(standing(session, image_id), key=lambda e: (e.kind != "skip", e.number), default=None)
    if winner and winner.class_id and (tombstone := _TOMBSTONE.run(session, named=winner.class_id)):
        [(heir_id,)] = tombstone
        # With its class deleted, the answer that it corrected is no more right than before.
        return winner._replace(class_id=heir_id) if heir_id else None
    return winner


def resolve(session: Session, image: ImageRow, removed: bool) -> None:
    winner = None if removed else _winner(session, image.id)
    changes = [(kind, class_id, -1) for kind, class_id in _DROP_LABEL.run(session, image=image.id)]
    state = "removed" if removed else "certified" if image.certificate_id else "open"
    if winner:
        state = "skipped" if winner.kind == "skip" else "answered"
        changes.append((winner.kind, winner.class_id, 1))
        _ADD_LABEL.run(
            session,
            image_id=image.id,
            project_id=image.project_id,
            event_number=winner.number,
            **winner._asdict(),
        )
    _SET_STATE.run(session, image=image.id, new_state=state)

    kinds: Counter[str] = Counter()
    for kind, class_id, change in changes:
        kinds[kind] += change
        if class_id:
            _COUNT_IN_CLASS.run(session, named=class_id, change=change)
    _COUNT_IN_PROJECT.run(
        session,
        project=image.project_id,
        labeled=kinds["class"],
        none=kinds["none"],
        skipped=kinds["skip"],
        certified=(state == "certified") - (image.state == "certified"),
        reporting=kinds.total() if image.random_key < REPORTING[1] else 0,
    )
