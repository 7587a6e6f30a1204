"""The answers that can measure a model: those that the queue asked a person for without a suggestion.

Whoever imports labels, or gives them in the gallery or the grid, chooses the images, and may repeat what a
model said.
"""

from collections.abc import Container, Iterable
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, false, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_core.labels.deciding import Decided, Decider
from fewlabels_core.labels.votes import Event, Votes, count_votes, standing_by_image
from fewlabels_core.queue.sources import COMPARISON, REFINE, WITHOUT_SUGGESTION
from fewlabels_core.tables import Image, Label, LabelEvent, Project
from fewlabels_core.taxonomy.label_sets import LabelSet


class BlindAnswer(NamedTuple):
    number: int
    key: float
    # Nothing is known of one that was skipped.
    answer: LabelSet
    # The label that a later decision put in its place, or else the same.
    corrected: LabelSet


def blind_votes(answers: Iterable[Event], random_key: float) -> Votes:
    return count_votes(_given_blind(answers, random_key))


def _given_blind(answers: Iterable[Event], random_key: float) -> list[Event]:
    """Among an image's standing answers. One that has chosen between models never reports accuracy."""
    spent = COMPARISON.name if random_key < RESERVE_SHARE else None
    return unswayed(answers, WITHOUT_SUGGESTION - {spent})


def unswayed(answers: Iterable[Event], ways: Container[str | None]) -> list[Event]:
    """People's answers that were asked in one of these ways, and what refines only such."""
    found, is_swayed = list[Event](), False
    for event in answers:
        # Whoever refines sees the label so far.
        if event.source == "person" and (
            event.picked_by in ways or (event.picked_by == REFINE and found and not is_swayed)
        ):
            found.append(event)
        else:
            is_swayed |= event.kind != "skip"
    return found


def blind_answers(session: Session, project: Project, *among: ColumnElement[bool]) -> list[BlindAnswer]:
    """Of those of these images that have one, in key order."""
    decided = (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number)
    # For these, the label is the blind answer.
    is_plain: ColumnElement[bool] = (
        (Label.opinions <= 1) & (Label.source == "person") & (LabelEvent.picked_by == "audit")
    )
    decider, found = Decider.of(project), []
    if project.is_multi_label and not decider.taxonomy.is_flat:  # a finer import outlasts a coarse answer
        is_plain = false()
    images = session.execute(
        select(Image.id, Image.number, Image.random_key, Label.kind, Label.class_id, Label.multi_hot)
        .add_columns(Label.event_number, is_plain.label("is_plain"))
        .join_from(Image, Label)
        .join(LabelEvent, decided)
        .where(Image.project_id == project.id, Image.answered_blind, *among)
        .order_by(Image.random_key)
    ).all()
    histories = standing_by_image(session, [image.id for image in images if not image.is_plain])

    @cache
    def label_of(kind: str, class_id: str | None, multi_hot: str | None) -> LabelSet:
        return decider.taxonomy.label(class_id, multi_hot) if kind in ("class", "none") else LabelSet()

    for image in images:
        answer = label = label_of(image.kind, image.class_id, image.multi_hot)
        if not image.is_plain:
            blind = _decided_blind(histories[image.id], image.random_key, decider)
            answer = label_of(blind.kind, blind.class_id, blind.multi_hot) if blind else LabelSet()
            if blind is None or not answer.known or image.event_number < blind.event.number:
                label = answer
        found.append(BlindAnswer(image.number, image.random_key, answer, label))
    return found


def _decided_blind(answers: list[Event], random_key: float, decider: Decider) -> Decided | None:
    """A reviewer who settles a dispute between blind answers sees no model's opinion either."""
    blind = _given_blind(answers, random_key)
    decided, rulings = decider.decide(blind), [event for event in answers if event.force == "ruling"]
    if decided and decided.dissent and rulings and rulings[-1].picked_by == "dispute":
        return decider.decide(sorted([*blind, rulings[-1]]))
    return decided
