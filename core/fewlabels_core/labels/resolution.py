"""Derives each image's label, and the project's counters, from the log."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from fewlabels_core.reserve import REPORTING
from fewlabels_core.tables import Image, Label, LabelClass, LabelEvent, Project


def histories_of(session: Session, image_ids: Sequence[str]) -> dict[str, list[LabelEvent]]:
    histories: dict[str, list[LabelEvent]] = {image_id: [] for image_id in image_ids}
    events = select(LabelEvent).where(LabelEvent.image_id.in_(image_ids)).order_by(LabelEvent.number)
    for event in session.scalars(events):
        histories[event.image_id].append(event)
    return histories


def standing(history: Sequence[LabelEvent]) -> list[LabelEvent]:
    """The answers that nobody has taken back, oldest first."""
    retracted = {event.retracts for event in history}
    return [event for event in history if event.kind != "retract" and event.number not in retracted]


def resolve(
    session: Session, project: Project, images: Sequence[Image], histories: Mapping[str, Sequence[LabelEvent]]
) -> None:
    """The latest standing answer wins, except that a skip never replaces a decision."""
    stored = session.scalars(select(Label).where(Label.image_id.in_([image.id for image in images])))
    labels = {label.image_id: label for label in stored}
    kinds: Counter[str] = Counter()
    classes: Counter[str | None] = Counter()
    for image in images:
        answers = standing(histories[image.id])
        winner = max(answers, key=lambda event: (event.kind != "skip", event.number), default=None)
        label = labels.get(image.id)
        if image.random_key < REPORTING[1]:
            project.reporting_answered_count += (winner is not None) - (label is not None)
        if label:
            kinds[label.kind] -= 1
            classes[label.class_id] -= 1
        if winner is None:
            image.state = "open"
            if label:
                session.delete(label)
            continue
        label = label or Label(image_id=image.id, project_id=project.id)
        label.event_number, label.kind = winner.number, winner.kind
        label.class_id, label.source = winner.class_id, winner.source
        session.add(label)
        image.state = "skipped" if winner.kind == "skip" else "answered"
        kinds[winner.kind] += 1
        classes[winner.class_id] += 1

    project.labeled_count += kinds["class"]
    project.none_count += kinds["none"]
    project.skipped_count += kinds["skip"]
    for class_id, change in classes.items():
        if class_id and change:
            counted = update(LabelClass).values(label_count=LabelClass.label_count + change)
            session.execute(counted.where(LabelClass.id == class_id))
