from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.catalog import REASONS
from fewlabels_core.database.prepared import Prepared, among
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.pool.texts import texts_by_id
from fewlabels_core.projects import ProjectRow, lock_project, reading_project
from fewlabels_core.projects.revisions import request_ranking
from fewlabels_core.queue.leasing import count_held, lease_images, ranked_picks, take_over
from fewlabels_core.queue.picks import Pick
from fewlabels_core.queue.sources import REFINE, WITHOUT_SUGGESTION, shown_source
from fewlabels_core.tables import Label, Lease, User, now
from fewlabels_core.tables.project_parts import TEXT
from fewlabels_core.text.wording import worded
from fewlabels_server.queue import schemas

_LABELS = Prepared(
    select(Label.image_id, Label.class_id, Label.multi_hot).where(among(Label.image_id, "images"))
)


def lease_end(backend: Backend) -> datetime:
    return now() + timedelta(seconds=backend.settings.lease_seconds)


def peek(backend: Backend, project_id: str, limit: int) -> schemas.Ranking:
    with reading_project(backend, project_id) as (session, project):
        picks = ranked_picks(session, project, limit)
        described = zip(
            picks, _queue_items(session, Decider.of(project), picks, project.pool.media), strict=True
        )
    items = [schemas.RankedItem(score=pick.score or 0, **dict(item)) for pick, item in described]
    return schemas.Ranking(items=items, model_version=project.model.model_version)


def lease(backend: Backend, caller: User, project_id: str, body: schemas.LeaseRequest) -> schemas.Leased:
    settings, until = backend.settings, lease_end(backend)

    def take(session: Session) -> schemas.Leased:
        project = lock_project(session, project_id)
        asked = caller.id, body.count, until, body.include_skipped
        picks = lease_images(session, project, *asked)
        if not picks and body.take_over != "nobody":
            is_idle = Lease.expires_at <= until - timedelta(seconds=settings.lease_idle_seconds)
            if body.take_over == "others":
                is_idle &= Lease.user_id != caller.id
            picks = take_over(session, project, *asked, is_idle)
        held = None if picks else count_held(session, project)
        return leased(backend, session, project, picks, held)

    return backend.write_grouped(project_id, take, durable=False)


def leased(
    backend: Backend, session: Session, project: ProjectRow, picks: list[Pick], held: int | None = None
) -> schemas.Leased:
    return schemas.Leased(
        items=_queue_items(session, Decider.reading(session, project), picks, project.media),
        model_version=project.model_version,
        expires_in=backend.settings.lease_seconds,
        idle_in=min(backend.settings.lease_idle_seconds, backend.settings.lease_seconds),
        held=held,
    )


def release(backend: Backend, caller: User, project_id: str, image_ids: list[str] | None) -> None:
    with backend.write(project_id, durable=False) as session:
        project = lock_project(session, project_id)
        own = delete(Lease).filter_by(project_id=project.id, user_id=caller.id)
        released = own if image_ids is None else own.where(Lease.image_id.in_(image_ids))
        if session.scalars(released.returning(Lease.image_id)).all():
            request_ranking(session, project)  # rankings leave out what is leased


def renew(backend: Backend, caller: User, project_id: str, image_ids: list[str]) -> schemas.Renewed:
    # An expired lease whose row is still there has gone to nobody else, so it can be renewed too.
    with backend.write(project_id, durable=False) as session:
        renewed = session.scalars(
            update(Lease)
            .filter_by(project_id=lock_project(session, project_id).id, user_id=caller.id)
            .where(Lease.image_id.in_(image_ids))
            .values(expires_at=lease_end(backend))
            .returning(Lease.image_id)
        )
        return schemas.Renewed(image_ids=list(renewed), expires_in=backend.settings.lease_seconds)


def _queue_items(
    session: Session, decider: Decider, picks: list[Pick], media: str
) -> list[schemas.QueueItem]:
    items = [_queue_item(pick, media) for pick in picks]
    if media == TEXT:
        add_texts(session, [frame for item in items for frame in (item, *item.group)])
    # An earlier answer would sway a blind one as a suggestion does.
    told = {pick.id for pick in picks if pick.picked_by not in WITHOUT_SUGGESTION}
    if not told or not (decider.is_multi_label or picks[0].picked_by == REFINE):
        return items
    stored, taxonomy = _LABELS.ask(session, images=list(told)), decider.taxonomy
    labels = {image_id: taxonomy.label(*label) for image_id, *label in stored() if any(label)}
    for item, pick in zip(items, picks, strict=True):
        if known := labels.get(pick.id):
            said = Answer.saying(pick.id, known, taxonomy)
            item.known = schemas.Known(
                class_ids=[*said.present], absent_class_ids=list(said.absent_class_ids or ())
            )
        if pick.suggested_set:
            item.suggested_class_ids = taxonomy.ids(taxonomy.label(None, pick.suggested_set))
    return items


def add_texts(session: Session, frames: Sequence[schemas.Frame]) -> None:
    texts = texts_by_id(session, {frame.id for frame in frames})
    for frame in frames:
        frame.text = texts.get(frame.id)


def _queue_item(pick: Pick, media: str) -> schemas.QueueItem:
    suggestion = None
    if pick.class_id and pick.class_name and pick.confidence is not None:
        suggestion = schemas.Suggestion(
            class_id=pick.class_id, name=pick.class_name, confidence=pick.confidence
        )
    source = shown_source(pick)
    return schemas.QueueItem(
        id=pick.id,
        name=pick.name,
        width=pick.width,
        height=pick.height,
        group=[schemas.Frame(**frame._asdict()) for frame in pick.group],
        suggestion=suggestion,
        suggested_class_ids=None,
        known=None,
        outcome="class" if suggestion else pick.abstention,
        reason=worded(source.reason or REASONS[pick.picked_by], media),
        picked_by=source.name or pick.picked_by,
        blind=source.blind,
    )
