"""Derives images' labels, and the project's counters, from the log."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import delete, insert, update
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, given
from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_core.events.feed import Labeled, announce_images
from fewlabels_core.labels.blind import blind_votes
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.image_log import ImageLog, ImageRow, LabelRow
from fewlabels_core.labels.votes import as_they_count, count_votes
from fewlabels_core.tables import GoldImage, Image, Label, LabelClass, ProjectLabels
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in

_STATES = {"class": "answered", "none": "answered", "skip": "skipped"}
_DROP_LABEL = Prepared(delete(Label).filter_by(image_id=given("image")))
_DROP_GOLD = Prepared(delete(GoldImage).filter_by(image_id=given("image")))
_ADD_LABEL = Prepared(insert(Label))
_SET_STATE = Prepared(
    update(Image).filter_by(id=given("image")).values(state=given("new_state"), answered_blind=given("blind"))
)
_COUNT_IN_CLASS = Prepared(
    update(LabelClass)
    .filter_by(id=given("named"))
    .values(label_count=LabelClass.label_count + given("change"))
)
_COUNTERS = {
    "class": ProjectLabels.labeled_count,
    "none": ProjectLabels.none_count,
    "skip": ProjectLabels.skipped_count,
    "partial": ProjectLabels.partial_count,
    "imported": ProjectLabels.imported_count,
    "certified": ProjectLabels.certified_count,
    "reporting": ProjectLabels.reporting_answered_count,
    "team": ProjectLabels.team_revision,
}
_COUNT_IN_PROJECT = Prepared(
    update(ProjectLabels)
    .filter_by(project_id=given("project"))
    .values({column: column + given(name) for name, column in _COUNTERS.items()})
)


def resolve(
    session: Session, project_id: str, decider: Decider, logs: Iterable[ImageLog], removed: bool | None = None
) -> list[str]:
    """The ids of those whose label has another answer or class behind it, or whose blind answer came or went.

    `removed` also takes them out of the pool, or puts them back.
    """
    outcome = _Outcome(session, project_id, decider)
    changed = [
        log.image.id
        for log in logs
        if outcome.add(log, log.image.state == "removed" if removed is None else removed)
    ]
    outcome.store()
    return changed


class _Outcome:
    """Gathers the changes, so that each statement runs once for all images."""

    def __init__(self, session: Session, project_id: str, decider: Decider) -> None:
        self._session, self._project_id, self._decider = session, project_id, decider
        self._rows = defaultdict[Prepared, list[dict[str, Any]]](list)
        self._counts, self._class_counts = dict.fromkeys(_COUNTERS, 0), Counter[str]()
        self._news: list[Labeled] = []

    def add(self, log: ImageLog, removed: bool) -> bool:
        image, old, answers = log.image, log.label, [] if removed else as_they_count(log.answers)
        votes = count_votes(answers)
        decided, new = self._decider.decide(answers, votes), None
        state = "removed" if removed else "certified" if image.certificate_id else "open"
        if old:
            self._count(old, -1)
            self._rows[_DROP_LABEL].append({"image": image.id})
            if votes.ruling is None:
                self._rows[_DROP_GOLD].append({"image": image.id})
        if decided:
            state, event = _STATES.get(decided.kind, state), decided.event
            new = LabelRow(
                decided.kind,
                decided.class_id,
                decided.multi_hot,
                event.source,
                event.number,
                decided.opinions,
            )
            self._count(new, 1)
            more = {"image_id": image.id, "project_id": self._project_id, "awaited": votes.awaited}
            self._rows[_ADD_LABEL].append({**new._asdict(), **more, "dissent": decided.dissent})
        is_blind = bool(decided) and any(blind_votes(answers, image.random_key)[1:])
        self._set_state(image, state, is_blind)
        self._counts["team"] += max(old.opinions if old else 0, new.opinions if new else 0) > 1

        # A vote that agrees leaves the label as it was.
        is_news = (old and old[:4]) != (new and new[:4]) or (image.state, state) == ("removed", "certified")
        if is_news and new:
            self._news.append(Labeled(image.number, new.kind, new.source, new.class_id, new.multi_hot))
        elif is_news and not removed:
            self._news.append(Labeled.unanswered(image.number, image.certificate_id))
        before, after = (label and (label.event_number, *label[:3]) for label in (old, new))
        return before != after or is_blind != image.answered_blind

    def store(self) -> None:
        changes = self._class_counts.items()
        self._rows[_COUNT_IN_CLASS] = [
            {"named": named, "change": change} for named, change in changes if change
        ]
        for statement in (_DROP_LABEL, _DROP_GOLD, _ADD_LABEL, _SET_STATE, _COUNT_IN_CLASS):
            statement.write_each(self._session, self._rows[statement])
        if any(self._counts.values()):
            _COUNT_IN_PROJECT.write(self._session, project=self._project_id, **self._counts)
        announce_images(self._session, self._project_id, "labels.changed", self._news)

    def _count(self, label: LabelRow, change: int) -> None:
        self._counts[label.kind] += change
        self._counts["imported"] += change * (label.source == "import" and label.kind in ("class", "none"))
        if label.class_id:
            self._class_counts[label.class_id] += change
        for position in positions_in(LabelSet.parse(label.multi_hot).yes) if label.multi_hot else ():
            self._class_counts[self._decider.taxonomy.rows[position].id] += change

    def _set_state(self, image: ImageRow, state: str, is_blind: bool) -> None:
        if (state, is_blind) != (image.state, image.answered_blind):
            self._rows[_SET_STATE].append({"image": image.id, "new_state": state, "blind": is_blind})
            self._counts["certified"] += (state == "certified") - (image.state == "certified")
            self._counts["reporting"] += (is_blind - image.answered_blind) * (
                image.random_key < RESERVE_SHARE
            )
