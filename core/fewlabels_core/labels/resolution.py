"""Derives an image's label, and the project's counters, from the log."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import delete, insert, update
from sqlalchemy.orm import Session

from fewlabels_core.prepared import Prepared, Query, fields_of, given
from fewlabels_core.reserve import REPORTING
from fewlabels_core.tables import Image, Label, LabelClass, LabelEvent, Project


class ImageRow(NamedTuple):
    id: str
    project_id: str
    random_key: float
    state: str


class Event(NamedTuple):
    number: int
    user_id: str | None
    kind: str
    class_id: str | None
    source: str
    retracts: int | None


IMAGE = Query(ImageRow, fields_of(Image, ImageRow).filter_by(id=given("image")))
_HISTORY = Query(Event, fields_of(LabelEvent, Event).filter_by(image_id=given("image")))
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
        reporting_answered_count=Project.reporting_answered_count + given("reporting"),
    )
)


def standing(session: Session, image_id: str) -> list[Event]:
    """The answers that nobody has taken back, oldest first."""
    history = sorted(_HISTORY.all(session, image=image_id))
    retracted = {event.retracts for event in history}
    return [event for event in history if event.kind != "retract" and event.number not in retracted]


def resolve(session: Session, image: ImageRow) -> None:
    """The latest standing answer wins, except that a skip never replaces a decision."""
    winner = max(standing(session, image.id), key=lambda e: (e.kind != "skip", e.number), default=None)
    changes = [(kind, class_id, -1) for kind, class_id in _DROP_LABEL.run(session, image=image.id)]
    state = "open"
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
        reporting=kinds.total() if image.random_key < REPORTING[1] else 0,
    )
