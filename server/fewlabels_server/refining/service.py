"""Asks again about labels that are coarse, or older than a class."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from fewlabels_core.backend import Backend
from fewlabels_core.queue.sources import REFINE
from fewlabels_core.tables import Image, LabelEvent, User
from fewlabels_server.gallery.leasing import Page, lease_first_free
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.queue.schemas import Leased
from fewlabels_server.refining.schemas import RefineRequest, Unrefined


def count(backend: Backend, caller: User, project_id: str, class_id: str | None) -> Unrefined:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        marks = _unrefined(pool, class_id)
        return Unrefined(images=int(marks.sum()), for_you=len(_not_asked_yet(pool, caller, marks)))


def lease(backend: Backend, caller: User, project_id: str, body: RefineRequest) -> Leased:
    def page(pool: PoolView) -> Page:
        return Page(_not_asked_yet(pool, caller, _unrefined(pool, body.class_id)), Image.state == "answered")

    return lease_first_free(backend, caller, project_id, REFINE, body.count, page)


def _unrefined(pool: PoolView, class_id: str | None) -> NDArray[np.bool_]:
    taxonomy = pool.taxonomy
    position = None if class_id is None else taxonomy.position_of(class_id)
    marks = pool.unrefined(taxonomy.living if position is None else 1 << position | taxonomy.below(position))
    return marks & pool.has_file


def _not_asked_yet(pool: PoolView, caller: User, marks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Whoever could not tell is asked again only once there is a new class. Ids sort by age."""
    newest, undoing = max((named.id for named in pool.project.classes), default=""), aliased(LabelEvent)
    asked = (
        select(Image.number)
        .join(LabelEvent)
        .where(LabelEvent.project_id == pool.project.id, LabelEvent.user_id == caller.id)
        .where(LabelEvent.picked_by == REFINE, LabelEvent.retracts.is_(None), LabelEvent.batch_id > newest)
        .where(
            ~exists().where(undoing.image_id == LabelEvent.image_id, undoing.retracts == LabelEvent.number)
        )
    )
    return np.setdiff1d(np.flatnonzero(marks), pool.session.scalars(asked).all())
