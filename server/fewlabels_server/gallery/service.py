from typing import Any

import numpy as np
from sqlalchemy import Row, func, select

from fewlabels_core.analyses import NOTHING, POOL_MAP
from fewlabels_core.backend import Backend
from fewlabels_core.catalog import AS_CLASS, OUTCOMES
from fewlabels_core.pool.encoder_choice import refit_if_due
from fewlabels_core.pool.fields import fields_by_image
from fewlabels_core.pool.originals import get_image
from fewlabels_core.pool.removal import set_removed
from fewlabels_core.pool.texts import texts_by_id
from fewlabels_core.projects import changing_project
from fewlabels_core.tables import GoldImage, Image, ImagePath, LabelClass, LabelEvent, User
from fewlabels_core.taxonomy import JOINER
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in
from fewlabels_server.gallery import schemas
from fewlabels_server.gallery.filtering import count_undated, groups_of, matching
from fewlabels_server.gallery.index import MODEL, REMOVED, STANDINGS
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.gallery.words import excerpts
from fewlabels_server.queue.schemas import Suggestion
from fewlabels_server.schemas import Changed

_GROUPS_LISTED, _MAP_POINTS = 30, 20_000


def list_images(
    backend: Backend, project_id: str, filters: schemas.Filters, search: dict[str, Any] | None
) -> schemas.PoolPage:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        found = np.array(search["numbers"], np.int64) if search else None
        numbers = matching(pool, filters, found)
        start, groups = int(filters.cursor), groups_of(pool, filters)
        shown = pool.images(numbers[start : start + filters.limit].tolist())
        texts = excerpts(session, pool.project, [image.number for image in shown])
        sizes = np.bincount(groups + 1)[1:] if groups is not None else np.empty(0, np.int64)
        return schemas.PoolPage(
            items=[
                describe(
                    pool,
                    image,
                    texts.get(image.number),
                    None if groups is None else int(groups[image.number]),
                )
                for image in shown
            ],
            next_cursor=str(start + filters.limit) if start + filters.limit < len(numbers) else None,
            total=len(numbers),
            groups=[
                schemas.Group(group=group, images=sizes[group])
                for group in np.flatnonzero(sizes)[:_GROUPS_LISTED]
            ],
            searched=search["searched"] if search else None,
            undated=count_undated(pool, filters, found),
            **pool.freshness,
        )


def describe(pool: PoolView, image: Image, text: str | None, group: int | None = None) -> schemas.PoolImage:
    answers, machine, number = pool.answers, pool.answers.machine, image.number
    taxonomy, label, predicted = pool.taxonomy, pool.label_of(number), pool.class_at(pool.predicted[number])
    class_ids, unknown = (
        taxonomy.ids(label),
        taxonomy.unknown(label) if taxonomy.is_multi_label and label.known else 0,
    )
    is_machine, user = answers.standing[number] == MODEL, answers.users[number]
    prediction = None
    if predicted:
        confidence = pool.predictions.arrays["confidence"][number]
        prediction = Suggestion(class_id=predicted.id, name=predicted.name, confidence=confidence)
    return schemas.PoolImage(
        id=image.id,
        name=image.name,
        width=image.width,
        height=image.height,
        text=text,
        source=STANDINGS[answers.standing[number]],
        label=taxonomy.caption(label),
        class_id=class_ids[0] if class_ids and not taxonomy.is_multi_label else None,
        class_ids=class_ids,
        unknown_class_ids=taxonomy.all_ids(unknown),
        annotator_id=None if user == NOTHING else answers.user_ids[user],
        certificate_id=machine.certificate_ids[machine.certificates[number]] if is_machine else None,
        confidence=float(machine.confidence[number]) if is_machine else None,
        prediction=prediction,
        outcome=OUTCOMES[pool.outcomes[number]] if predicted else None,
        predicted_class_ids=taxonomy.ids(pool.said_of(number))
        if predicted and taxonomy.is_multi_label
        else None,
        group=group,
    )


def details(backend: Backend, image_id: str) -> schemas.ImageDetails:
    with backend.read() as session:
        image = get_image(session, image_id)
        history = session.execute(
            select(LabelEvent.kind, LabelEvent.source, LabelEvent.picked_by, LabelEvent.created_at)
            .add_columns(LabelClass.name.label("label"), LabelEvent.multi_hot)
            .add_columns(func.coalesce(User.spelled_name, User.name).label("annotator"))
            .outerjoin(LabelClass, LabelClass.id == LabelEvent.class_id)
            .outerjoin(User, User.id == LabelEvent.user_id)
            .where(LabelEvent.image_id == image.id)
            .order_by(LabelEvent.number)
        )
        pool = PoolView(backend, session, image.project_id)
        return schemas.ImageDetails(
            **dict(describe(pool, image, texts_by_id(session, [image.id]).get(image.id))),
            paths=list(session.scalars(select(ImagePath.path).filter_by(image_id=image.id))),
            sha256=image.sha256,
            gold=session.get(GoldImage, image.id) is not None,
            captured_at=image.captured_at,
            added_at=image.created_at,
            fields=fields_by_image(session, pool.project, [image.id])[image.id],
            grouped=image.group_number is not None,
            missing_file=image.missing,
            history=[_past_answer(pool, event) for event in history],
        )


def _past_answer(pool: PoolView, event: Row[*tuple[Any, ...]]) -> schemas.PastAnswer:
    def names(classes: int) -> str | None:
        return (
            JOINER.join(pool.project.all_classes[position].name for position in positions_in(classes)) or None
        )

    said = LabelSet.parse(event.multi_hot or "")
    absent = names(said.no & pool.taxonomy.living) if event.kind == "partial" else None
    return schemas.PastAnswer.model_validate(
        event._asdict() | {"label": event.label or names(said.yes), "absent": absent}
    )


def pool_map(backend: Backend, project_id: str) -> schemas.PoolMap:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        places = pool.analysis(POOL_MAP).arrays.get("places", np.empty((0, 2), np.float32))[: pool.size]
        answers, classes = pool.answers, pool.project.classes
        numbers = np.arange(len(places))
        if len(numbers) > _MAP_POINTS:
            numbers = np.random.default_rng(0).choice(len(places), _MAP_POINTS, replace=False)
        numbers = numbers[~np.isnan(places[numbers, 0]) & (answers.standing[numbers] != REMOVED)]
        indices = np.full(len(pool.project.all_classes) + 1, NOTHING)
        indices[[named.position for named in classes]] = np.arange(len(classes))
        x, y = places[numbers].astype(float).round(4).T.tolist()
        return schemas.PoolMap(
            class_ids=[named.id for named in classes],
            x=x,
            y=y,
            labels=indices[pool.main_classes[numbers]].tolist(),
            machine=(answers.standing[numbers] == MODEL).tolist(),
            predictions=indices[
                np.where(pool.outcomes == AS_CLASS, pool.predicted, NOTHING)[numbers]
            ].tolist(),
            **pool.freshness,
        )


def change_pool(backend: Backend, project_id: str, image_ids: list[str], removed: bool) -> Changed:
    with changing_project(backend, project_id, alone=True) as (session, project):
        changed = set_removed(session, project, image_ids, removed)
        refit_if_due(session, project)
        return Changed(changed=changed)
