"""An image's part of the log, read once and then kept in step, however many answers a request has for it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, Query, among, fields_of, given
from fewlabels_core.labels.votes import HISTORIES, Event, Votes, as_they_count, count_votes, not_taken_back
from fewlabels_core.tables import Image, Label


class ImageRow(NamedTuple):
    id: str
    project_id: str
    random_key: float
    state: str
    certificate_id: str | None
    answered_blind: bool
    number: int


class LabelRow(NamedTuple):
    kind: str
    class_id: str | None
    multi_hot: str | None
    source: str
    event_number: int
    opinions: int


IMAGE = Query(ImageRow, fields_of(Image, ImageRow).filter_by(id=given("image")))
_IMAGES = Prepared(
    fields_of(Image, ImageRow)
    .add_columns(*fields_of(Label, LabelRow).selected_columns)
    .outerjoin(Label, Label.image_id == Image.id)
    .where(among(Image.id, "images"))
)


@dataclass(slots=True)
class ImageLog:
    # Both as they are stored.
    image: ImageRow
    label: LabelRow | None
    # Neither taken back nor set aside, oldest first.
    answers: list[Event]
    is_changed: bool = False
    # What counted before each of the latest answers, and then what counts now.
    _tallies: list[Votes] = field(default_factory=list)

    @property
    def votes(self) -> Votes:
        if not self._tallies:
            self._tallies.append(count_votes(as_they_count(self.answers)))
        return self._tallies[-1]

    @property
    def is_answered(self) -> bool:
        if not self.is_changed or self.image.state == "removed":
            return self.image.state == "answered"
        ruling, cast, fallback = self.votes
        return bool(ruling or cast or (fallback and fallback.kind != "skip"))

    def add(self, answer: Event) -> None:
        ruling, cast, fallback = self.votes  # that says all about the answers before
        self._tallies.append(count_votes(filter(None, (ruling, *cast, fallback, answer))))
        self.answers.append(answer)
        self.is_changed = True

    def take_back(self, is_meant: Callable[[Event], bool]) -> Event | None:
        """The latest that is meant."""
        for place in reversed(range(len(self.answers))):
            if is_meant(self.answers[place]):
                del self._tallies[-1 if place == len(self.answers) - 1 else 0 :]
                self.is_changed = True
                return self.answers.pop(place)
        return None


def ask_for_logs(
    session: Session, project_id: str, image_ids: list[str]
) -> Callable[[], dict[str, ImageLog]]:
    """By id, of those that the project has."""
    images, events = _IMAGES.ask(session, images=image_ids), HISTORIES.ask(session, images=image_ids)

    def logs() -> dict[str, ImageLog]:
        histories, width = defaultdict[str, list[Event]](list), len(ImageRow._fields)
        for event in map(Event._make, events()):
            histories[event.image_id].append(event)
        found = ((ImageRow._make(row[:width]), row[width:]) for row in images())
        return {
            image.id: ImageLog(
                image, LabelRow._make(label) if label[0] else None, not_taken_back(histories[image.id])
            )
            for image, label in found
            if image.project_id == project_id
        }

    return logs
