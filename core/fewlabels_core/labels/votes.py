"""Reads an image's part of the log, and counts the votes in it."""

import json
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import String, func, select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Query, among
from fewlabels_core.tables import Annotator, LabelClass, LabelEvent

# Of a person who was never checked.
USUAL_RELIABILITY = 0.85
# Someone who does no better than chance still breaks a tie.
_LEAST_WEIGHT = 0.01


class Event(NamedTuple):
    number: int
    image_id: str
    user_id: str | None
    kind: str
    source: str
    retracts: int | None
    force: str | None
    people_asked: int | None
    picked_by: str | None
    suggested_class_id: str | None
    abstention: str | None
    model_version: int | None
    suggested_set: str | None
    multi_hot: str | None
    # After merges.
    class_id: str | None
    class_is_retired: bool | None
    heir_id: str | None
    # Its class's, as JSON.
    absences: str | None
    set_aside_through: int
    reliability: float

    @property
    def is_void(self) -> bool:
        """Its class was deleted."""
        return bool(self.class_is_retired) and self.heir_id is None


# The fields of an event that its row has as they are, and those that come from its class.
LOGGED = Event._fields[: Event._fields.index("class_id")]
OF_CLASS = LabelClass.retired, LabelClass.merged_into_id, LabelClass.absences.cast(String)
EVENTS = (
    select(*(getattr(LabelEvent, name) for name in LOGGED))
    .add_columns(func.coalesce(LabelClass.merged_into_id, LabelEvent.class_id), *OF_CLASS)
    .add_columns(func.coalesce(Annotator.set_aside_through, 0))
    .add_columns(func.coalesce(Annotator.reliability, USUAL_RELIABILITY))
    .select_from(LabelEvent)
    .outerjoin(LabelClass, LabelClass.id == LabelEvent.class_id)
    .outerjoin(
        Annotator, (Annotator.project_id == LabelEvent.project_id) & (Annotator.user_id == LabelEvent.user_id)
    )
)
HISTORIES = Query(Event, EVENTS.where(among(LabelEvent.image_id, "images")))


class Votes(NamedTuple):
    """What still counts on one image, of the answers that speak of all classes."""

    ruling: Event | None
    # Each person's latest, oldest first.
    cast: list[Event]
    # What stands if there is neither: an imported label, or else a skip.
    fallback: Event | None

    @property
    def opinions(self) -> int:
        return len({event.user_id for event in (*self.cast, self.ruling) if event})

    @property
    def awaited(self) -> int:
        asked = max((vote.people_asked or 0 for vote in self.cast), default=0)
        return asked if self.ruling is None and asked > len(self.cast) else 0


def standing_among(history: Iterable[Event]) -> list[Event]:
    """The answers that were neither taken back nor set aside, oldest first, as they count."""
    return as_they_count(not_taken_back(history))


def not_taken_back(history: Iterable[Event]) -> list[Event]:
    events = sorted(history)
    retracted = {event.retracts for event in events}
    return [
        event
        for event in events
        if event.kind not in ("retract", "recount")
        and event.number not in retracted
        and not (event.source == "person" and event.number <= event.set_aside_through)
    ]


def as_they_count(answers: list[Event]) -> list[Event]:
    return _yielding_to_newer(answers) if any(event.absences for event in answers) else answers


def _yielding_to_newer(answers: list[Event]) -> list[Event]:
    """A deleted class that is back does not outweigh what was decided while it was gone."""
    decisions = [event.number for event in answers if event.kind != "skip"]
    outdated = {
        event.number
        for event in answers
        for after, through in json.loads(event.absences or "[]")
        if event.number <= after and bisect_right(decisions, after) < bisect_right(decisions, through)
    }
    ruling = count_votes(answers).ruling
    if ruling and ruling.number not in outdated:  # the votes decide nothing, and still measure their voters
        return answers
    return [e._replace(class_is_retired=True, heir_id=None) if e.number in outdated else e for e in answers]


def standing(session: Session, image_id: str) -> list[Event]:
    return standing_among(HISTORIES.all(session, images=[image_id]))


def standing_by_image(session: Session, image_ids: Sequence[str]) -> dict[str, list[Event]]:
    histories: defaultdict[str, list[Event]] = defaultdict(list)
    for start in range(0, len(image_ids), 1000):
        for event in HISTORIES.all(session, images=list(image_ids[start : start + 1000])):
            histories[event.image_id].append(event)
    return {image_id: standing_among(events) for image_id, events in histories.items()}


def count_votes(answers: Iterable[Event]) -> Votes:
    """An answer whose class was deleted does not bring back the one that it corrected."""
    ruling = fallback = skip = None
    votes: dict[str | None, Event] = {}
    is_decided = False
    for event in answers:
        if event.kind == "partial":
            continue
        if event.kind == "skip":
            skip = None if is_decided else event
            continue
        if event.force == "vote":
            votes.pop(event.user_id, None)
            votes |= {} if event.is_void else {event.user_id: event}
        elif event.force == "ruling" and not event.is_void:
            ruling = event
        else:
            ruling, votes = None, {}
        fallback = event if event.force is None and not event.is_void else None
        skip, is_decided = None, bool(ruling or votes or fallback)
    return Votes(ruling, list(votes.values()), fallback or skip)


def weight_of(reliability: float, class_count: int) -> float:
    """The log odds that a vote adds, if mistakes fall evenly on the other classes and "none of these"."""
    return max(_LEAST_WEIGHT, math.log(max(class_count, 1) * reliability / (1 - reliability)))


def weighed_winner(votes: Sequence[Event], class_count: int) -> Event:
    """The latest vote for the answer with the most weight. The later answer wins a tie."""
    totals: defaultdict[str | None, float] = defaultdict(float)
    for vote in votes:
        totals[vote.class_id] += weight_of(vote.reliability, class_count)
    return max(votes, key=lambda vote: (round(totals[vote.class_id], 6), vote.number))
