import numpy as np
from numpy.typing import NDArray
from sqlalchemy import exists

from fewlabels_core.backend import Backend
from fewlabels_core.catalog import AS_CLASS, AS_NONE
from fewlabels_core.errors import InvalidInput
from fewlabels_core.queue.picks import Pick
from fewlabels_core.queue.sources import MEASURES_NOTHING
from fewlabels_core.tables import Image, Label, User
from fewlabels_core.taxonomy.label_sets import LabelSet, marks_of
from fewlabels_core.taxonomy.readout import APPLIES
from fewlabels_server.access import cause_for
from fewlabels_server.gallery.index import OPEN, REMOVED
from fewlabels_server.gallery.leasing import Page, lease_first_free
from fewlabels_server.gallery.pool import PoolView, by_confidence
from fewlabels_server.grid.schemas import GridClass, GridClasses, GridRequest
from fewlabels_server.queue.schemas import Leased


def _open_with(pool: PoolView, outcome: int) -> NDArray[np.bool_]:
    marks: NDArray[np.bool_] = (pool.answers.standing == OPEN) & (pool.outcomes == outcome) & pool.has_file
    return marks


def _may_be_asked(pool: PoolView) -> NDArray[np.bool_]:
    """About one of several labels. A page waits for the model's first ticks, or it would come with none."""
    if pool.project.model.model_version and "chances" not in pool.predictions.arrays:
        return np.zeros(pool.size, np.bool_)
    marks: NDArray[np.bool_] = (
        (pool.answers.standing != REMOVED) & ~pool.reserve & ~pool.drawn & pool.has_file
    )
    return marks


def list_classes(backend: Backend, caller: User, project_id: str) -> GridClasses:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        if pool.project.is_multi_label:
            counts, nones = _unknown_counts(pool), 0
        else:
            sizes = np.bincount(pool.predicted[_open_with(pool, AS_CLASS)], minlength=len(pool.taxonomy.rows))
            counts, nones = np.stack([sizes, sizes], 1), int(_open_with(pool, AS_NONE).sum())
        items = [
            GridClass(id=c.id, name=c.name, images=counts[c.position, 0], likely=counts[c.position, 1])
            for c in pool.project.classes
        ]
        found = GridClasses(items=items, none_of_these=nones, **pool.freshness)
    found.notice = found.notice and f"The predictions could not be updated: {cause_for(caller, found.notice)}"
    return found


def _unknown_counts(pool: PoolView) -> NDArray[np.int64]:
    """By position: of how many images the class is unknown, and to how many of those the model gives it."""
    taxonomy, book, askable = pool.taxonomy, pool.answers.machine.book, _may_be_asked(pool)
    codes, places = np.unique(pool.answers.classes[askable], return_inverse=True)
    unknown = marks_of(
        (taxonomy.unknown(book.label(taxonomy, int(code))) for code in codes), len(taxonomy.rows)
    )
    counts = np.zeros((len(taxonomy.rows), 2), np.int64)
    for position, is_unknown in enumerate(unknown.T):
        asked = is_unknown[places]
        counts[position] = asked.sum(), (asked & pool.predicted_as(position)[askable]).sum()
    return counts


def lease_page(backend: Backend, caller: User, project_id: str, body: GridRequest) -> Leased:
    def page(pool: PoolView) -> Page:
        position = None if body.class_id is None else pool.taxonomy.position_of(body.class_id)
        is_rising = body.order == "least-sure"
        if not pool.project.is_multi_label:
            return _of_one_class(pool, position, is_rising)
        if position is None:
            raise InvalidInput("class_id: in a multi-label project the grid asks about one class at a time.")
        return _yes_or_no(pool, position, is_rising)

    return lease_first_free(backend, caller, project_id, "grid", body.count, page)


def _of_one_class(pool: PoolView, position: int | None, is_rising: bool) -> Page:
    named, confidence = None if position is None else pool.class_at(position), pool.confidence
    marks = _open_with(pool, AS_CLASS) & (pool.predicted == position) if named else _open_with(pool, AS_NONE)
    numbers = np.flatnonzero(marks)

    def suggest(number: int, pick: Pick) -> Pick:
        if named is None:
            return pick._replace(abstention="none")
        return pick._replace(class_id=named.id, class_name=named.name, confidence=float(confidence[number]))

    # The surest "none of these" are those that are least like any class.
    order = by_confidence(confidence[numbers])[:: 1 if is_rising == bool(named) else -1]
    return Page(numbers[order], (Image.state == "open") & MEASURES_NOTHING, suggest)


def _yes_or_no(pool: PoolView, position: int, is_rising: bool) -> Page:
    """The likeliest first, or else those nearest to a toss-up."""
    named, chances = pool.project.all_classes[position], (pool.chances(position) + 0.5) / 256
    numbers = np.flatnonzero(_may_be_asked(pool) & pool.leaving_open(1 << position))

    def suggest(number: int, pick: Pick) -> Pick:
        if (chance := float(chances[number])) < APPLIES:
            return pick._replace(suggested_set=LabelSet(0, 1 << position).multi_hot)
        said = LabelSet(1 << position).multi_hot
        return pick._replace(class_id=named.id, class_name=named.name, confidence=chance, suggested_set=said)

    order = np.argsort(abs(chances[numbers] - APPLIES) if is_rising else -chances[numbers], kind="stable")
    # An answer may have come since the look at the pool.
    is_answered = exists().where(
        Label.image_id == Image.id, Label.event_number > pool.project.labels.label_revision
    )
    return Page(numbers[order], MEASURES_NOTHING & ~is_answered, suggest)
