"""Appends answers to the log."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, among, given
from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.answers import Answer, Logged, as_logged, no_such_class, was_deleted
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.labels.image_log import ImageLog, ask_for_logs
from fewlabels_core.labels.resolution import resolve
from fewlabels_core.labels.votes import LOGGED, OF_CLASS, USUAL_RELIABILITY, Event
from fewlabels_core.projects import ProjectRow, lock_project
from fewlabels_core.projects.revisions import request_ranking
from fewlabels_core.queue.checks import is_in_overlap
from fewlabels_core.queue.holds import Holds, Offer
from fewlabels_core.queue.sources import AUDIT
from fewlabels_core.tables import Annotator, LabelBatch, LabelClass, LabelEvent, ProjectLabels, new_id, now
from fewlabels_core.tables.labels import Force, LabelSource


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
    by_admin: bool = False


_EARLIER_BODY = Prepared(
    select(LabelBatch.body_hash, LabelBatch.id).filter_by(
        project_id=given("project_id"), user_id=given("user_id"), idempotency_key=given("idempotency_key")
    )
)
_SENT_UNDER = Prepared(
    select(LabelEvent.number, LabelBatch.idempotency_key)
    .join(LabelBatch)
    .where(among(LabelEvent.image_id, "images"), among(LabelBatch.idempotency_key, "keys"))
)
_CLASSES = Prepared(
    select(LabelClass.id, LabelClass.project_id, LabelClass.name, *OF_CLASS).where(
        among(LabelClass.id, "named")
    )
)
_RELIABILITY = Prepared(
    select(Annotator.reliability).filter_by(project_id=given("project"), user_id=given("user"))
)
_ADD_BATCH = Prepared(insert(LabelBatch))
_ADD_EVENT = Prepared(insert(LabelEvent))
_ADVANCE = Prepared(
    update(ProjectLabels)
    .filter_by(project_id=given("project"))
    .values(label_revision=given("revision"), audits_requested=given("audits"))
)
_logged = itemgetter(*LOGGED)


class _Entries:
    """The rows that one batch adds to the log."""

    def __init__(self, project: ProjectRow, batch: Batch) -> None:
        self._project, self._batch, self._batch_id = project, batch, new_id()
        own = {"project_id": project.id, "user_id": batch.user_id, "source": batch.source}
        self._blank = dict.fromkeys(LabelEvent.__table__.columns.keys())
        self._blank |= own | {"batch_id": self._batch_id, "created_at": now()}
        self._rows: list[dict[str, Any]] = []
        self.audits_answered = 0

    def add(self, image_id: str, kind: str, offer: Offer | None = None, **facts: Any) -> dict[str, Any]:
        number = self._project.label_revision + len(self._rows) + 1
        row = {**self._blank, "number": number, "image_id": image_id, "kind": kind, **facts}
        self._rows.append(row := row | offer._asdict() if offer else row)
        return row

    def store(self, session: Session) -> None:
        project, audits = self._project, max(0, self._project.audits_requested - self.audits_answered)
        _ADD_BATCH.write(session, id=self._batch_id, **self._batch._asdict())
        if self._rows:
            _ADD_EVENT.write_each(session, self._rows)
            _ADVANCE.write(session, project=project.id, revision=self._rows[-1]["number"], audits=audits)
            request_ranking(session, project)


def append_answers(
    session: Session, batch: Batch, answers: Sequence[Answer], lease_undone_until: datetime | None = None
) -> list[str]:
    """Record the answers in order, in the caller's transaction, which an error must roll back.

    The grid asks only what is open, so it must not replace an answer. Returns the images that had one by now.
    """
    # All that is read comes in one round trip.
    image_ids = list(dict.fromkeys(answer.image_id for answer in answers))
    read_logs = ask_for_logs(session, batch.project_id, image_ids)
    holds = Holds(session, batch.project_id, batch.user_id, image_ids)
    read_classes = _CLASSES.ask(session, named=list({named for a in answers for named in a.present}))
    read_reliability = _RELIABILITY.ask(session, project=batch.project_id, user=batch.user_id)
    read_earlier = _EARLIER_BODY.ask(session, **batch._asdict())
    project = lock_project(session, batch.project_id)
    if earlier_id := _retried(batch, read_earlier()):
        return _left_out_of(session, earlier_id, answers) if batch.via == "grid" else []
    logs, entries, outdated = read_logs(), _Entries(project, batch), []
    decider = Decider.reading(session, project)
    classes = {class_id: named for class_id, owner, *named in read_classes() if owner == project.id}
    reliability = next((own for (own,) in read_reliability() if own is not None), USUAL_RELIABILITY)
    keys = list({answer.undoes for answer in answers if answer.undoes})
    sent_under = dict(_SENT_UNDER.run(session, images=image_ids, keys=keys)) if keys else {}

    for answer in answers:
        log = _checked_log(logs, answer.image_id)
        given = Logged("retract") if answer.kind == "retract" else as_logged(answer, decider)
        of_class = _checked_class(classes, given.class_id)
        if answer.kind == "retract":
            if undone := _taken_back(log, answer, batch.user_id, sent_under):
                asked_as = Offer._make(getattr(undone, name) for name in Offer._fields)
                entries.add(answer.image_id, "retract", asked_as, retracts=undone.number)
                holds.lease_again(answer.image_id, asked_as, undone.force == "vote", lease_undone_until)
        elif batch.via == "grid" and _is_settled(log, given, decider):
            outdated.append(answer.image_id)
        elif batch.via == "gallery" and log.image.state == "removed":
            raise InvalidInput("One of these has been removed from the pool. Select the others again.")
        else:
            # An import does not answer the leases of whoever made it.
            offer = holds.take_offer(answer.image_id) if batch.source == "person" else None
            force = _force(log, batch, answer, is_leased=offer is not None)
            asked = _people_asked(project, log.image.random_key, offer) if force == "vote" else None
            offer = (offer or Offer())._replace(picked_by=batch.via) if batch.via else offer
            if offer and offer.picked_by == AUDIT.name and given.kind != "partial":
                entries.audits_answered += log.is_changed or not log.image.answered_blind
            row = entries.add(
                answer.image_id, offer=offer, force=force, people_asked=asked, **given._asdict()
            )
            log.add(Event._make((*_logged(row), *of_class, 0, reliability)))
            holds.end(answer.image_id, by_hand=batch.source == "person")
    resolve(session, project.id, decider, [logs[each] for each in image_ids if logs[each].is_changed])
    entries.store(session)
    return outdated


def recount(session: Session, project_id: str, image_ids: Iterable[str]) -> list[str]:
    """Resolves images again after a change in how answers count. Logs and returns those that change."""
    project, wanted = lock_project(session, project_id), list(dict.fromkeys(image_ids))
    logs, entries = (
        ask_for_logs(session, project_id, wanted)(),
        _Entries(project, Batch(project_id, None, "system")),
    )
    decider = Decider.reading(session, project)
    if changed := resolve(
        session, project_id, decider, [_checked_log(logs, image_id) for image_id in wanted]
    ):
        for image_id in changed:
            entries.add(image_id, "recount")
        entries.store(session)
    return changed


def _is_settled(log: ImageLog, given: Logged, decider: Decider) -> bool:
    """Whether the image had an answer to this question before the request."""
    if given.kind != "partial":
        return log.is_answered
    taxonomy = decider.taxonomy
    asked = taxonomy.said(None, given.multi_hot)
    known = taxonomy.label(None, (log.label and log.label.multi_hot) or "")
    return bool(asked.clashes(known)) or not asked.known & ~known.known


def _taken_back(
    log: ImageLog, answer: Answer, user_id: str | None, sent_under: dict[int, str]
) -> Event | None:
    def is_meant(event: Event) -> bool:
        is_own = event.number == answer.event if answer.event else event.user_id == user_id
        return is_own and (not answer.undoes or sent_under.get(event.number) == answer.undoes)

    return log.take_back(is_meant)


def _force(log: ImageLog, batch: Batch, answer: Answer, is_leased: bool) -> Force | None:
    """An answer in the queue is a vote, whoever gives it. An admin who corrects others overrules them."""
    if batch.source != "person" or answer.kind == "skip":
        return None
    if batch.via in ("dispute", "vouched") or (batch.by_admin and batch.via in ("gallery", "review")):
        return "ruling"
    if is_leased or not batch.by_admin:
        return "vote"
    corrects_others = log.votes.cast and all(vote.user_id != batch.user_id for vote in log.votes.cast)
    return "ruling" if log.votes.ruling or corrects_others else "vote"


def _people_asked(project: ProjectRow, random_key: float, lease: Offer | None) -> int | None:
    is_second_opinion = lease is not None and lease.picked_by == "overlap"
    return project.overlap_people if is_second_opinion or is_in_overlap(project, random_key) else None


def _retried(batch: Batch, earlier: list[tuple[str, str]]) -> str | None:
    """The id of the batch that this one repeats."""
    if earlier and earlier[0][0] != batch.body_hash:
        raise InvalidInput("This Idempotency-Key was used before with other labels. Nothing was saved.")
    return earlier[0][1] if earlier else None


def _left_out_of(session: Session, batch_id: str, answers: Sequence[Answer]) -> list[str]:
    logged = set(session.scalars(select(LabelEvent.image_id).filter_by(batch_id=batch_id)))
    return [each.image_id for each in answers if each.kind != "retract" and each.image_id not in logged]


def _checked_log(logs: dict[str, ImageLog], image_id: str) -> ImageLog:
    if image_id not in logs:
        raise InvalidInput(f"This project has no image {image_id!r}. Nothing was saved.")
    return logs[image_id]


def _checked_class(classes: dict[str, list[Any]], class_id: str | None) -> tuple[Any, ...]:
    """The fields of an event that come from its class."""
    if class_id is None:
        return None, None, None, None
    if class_id not in classes:
        raise no_such_class(class_id)
    name, is_retired, heir_id, absences = classes[class_id]
    if is_retired and heir_id is None:
        raise was_deleted(name)
    return heir_id or class_id, is_retired, heir_id, absences
