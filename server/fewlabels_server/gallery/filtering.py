"""From filters to image numbers, in order."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pictures
from PIL import ImageDraw
from sqlalchemy import select

from fewlabels_core.analyses import NOTHING, POOL_MAP, POOL_PREDICTIONS
from fewlabels_core.catalog import AS_NONE, OUTCOMES
from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.spot_checks import spot_checks
from fewlabels_core.pool.fields import parsed_fields, require_field
from fewlabels_core.pool.missing import missing_numbers
from fewlabels_core.tables import Image, ImageField
from fewlabels_server.gallery.index import MODEL, NONE, REMOVED, STANDINGS
from fewlabels_server.gallery.periods import added_within, captured_within
from fewlabels_server.gallery.pool import PoolView, by_confidence
from fewlabels_server.gallery.schemas import Filters
from fewlabels_server.gallery.words import holding_words

Numbers = NDArray[np.int64]
Marks = NDArray[np.bool_]
_LASSO_PIXELS = 1024


def matching(pool: PoolView, filters: Filters, found: Numbers | None) -> Numbers:
    """`found` is what a search gave."""
    marks = _by_answer(pool, filters)
    if filters.predicted_class_id:
        marks &= pool.predicted_as(pool.taxonomy.position_of(filters.predicted_class_id))
    if filters.outcome:
        marks &= pool.outcomes == OUTCOMES.index(filters.outcome)
    elif filters.predicted_class_id:
        marks &= pool.outcomes != AS_NONE
    if filters.min_confidence is not None or filters.max_confidence is not None or filters.order != "natural":
        marks &= (pool.predicted != NOTHING) | (pool.answers.standing == MODEL)
        bits = pool.confidence.view(np.uint16)
        low, high = np.array([filters.min_confidence or 0, filters.max_confidence or 0], np.float16).view(
            np.uint16
        )
        marks &= (bits >= low) & ((bits <= high) | (filters.max_confidence is None))
    if filters.path:
        marks &= pool.index.paths.matching(pool.session, pool.project, filters.path)
    for numbers_passing in _looked_up(pool, filters):
        passing = np.zeros(pool.size, np.bool_)
        passing[np.fromiter(numbers_passing, np.int64)] = True
        marks &= passing
    if filters.lasso:
        marks &= _inside(pool, filters.lasso)

    if filters.set in ("outliers", "unlikely"):
        found = pool.analysis(POOL_MAP if filters.set == "outliers" else "density").arrays.get(
            "outliers", np.empty(0, np.int64)
        )
    elif (groups := groups_of(pool, filters)) is not None:
        found = np.flatnonzero(
            marks & (groups != NOTHING if filters.group is None else groups == filters.group)
        )
        found = found[np.argsort(groups[found], kind="stable")]
    if found is None:
        numbers = np.flatnonzero(marks)
    else:
        numbers = found[found < pool.size]
        numbers = numbers[marks[numbers]]
    if filters.order == "natural":
        return numbers
    return numbers[by_confidence(pool.confidence[numbers])[:: 1 if filters.order == "least-sure" else -1]]


def _looked_up(pool: PoolView, filters: Filters) -> Iterator[Iterable[int]]:
    """The numbers that pass each filter which the database answers."""
    session, project = pool.session, pool.project
    images = select(Image.number).filter_by(project_id=project.id)
    if filters.words:
        yield holding_words(session, project, filters.words)
    if filters.audited:
        yield (audit.number for audit in spot_checks(session, project).answers)
    for name, value in parsed_fields(filters.field).items():
        require_field(project, name)
        yield session.scalars(
            select(ImageField.number).filter_by(project_id=project.id, name=name, value=value)
        )
    if filters.by_capture_time:
        yield session.scalars(images.where(captured_within(filters)))
    if filters.added_from or filters.added_until:
        yield session.scalars(images.where(added_within(filters)))
    if filters.missing_file:
        yield missing_numbers(session, project)
    if filters.grouped_with:
        image = session.get(Image, filters.grouped_with)
        if image is None or image.project_id != project.id:
            raise InvalidInput(f"grouped_with: this project has no image {filters.grouped_with!r}.")
        group = image.group_number
        yield [image.number] if group is None else session.scalars(images.filter_by(group_number=group))


def count_undated(pool: PoolView, filters: Filters, found: Numbers | None) -> int:
    """The images that pass the other filters, and have no capture time to be judged by."""
    if not filters.by_capture_time:
        return 0
    undated = select(Image.number).filter_by(project_id=pool.project.id, captured_at=None)
    if not len(numbers := np.fromiter(pool.session.scalars(undated), np.int64)):
        return 0
    others = filters.model_copy(update={"captured_from": None, "captured_until": None})
    return int(np.isin(matching(pool, others, found), numbers).sum())


def groups_of(pool: PoolView, filters: Filters) -> NDArray[np.int32] | None:
    if filters.set == "none-groups":
        return np.where(
            pool.answers.standing == NONE,
            pool.column(POOL_PREDICTIONS, "none_groups", NOTHING, np.int32),
            NOTHING,
        )
    if filters.set != "duplicates":
        return None
    groups = pool.column(POOL_MAP, "duplicates", NOTHING, np.int32)
    if not pool.project.pool.removed_count:
        return groups
    groups = np.where(pool.answers.standing == REMOVED, NOTHING, groups)
    return np.where(np.bincount(groups + 1)[groups + 1] > 1, groups, NOTHING)


def _by_answer(pool: PoolView, filters: Filters) -> Marks:
    answers = pool.answers
    marks: Marks = (
        answers.standing == STANDINGS.index(filters.source) if filters.source else answers.standing != REMOVED
    )
    if filters.class_id:
        marks &= pool.having(pool.taxonomy.position_of(filters.class_id))
    if filters.unrefined:
        marks &= pool.unrefined(pool.taxonomy.living)
    if filters.annotator_id:
        known = filters.annotator_id in answers.user_ids
        marks &= known and answers.users == answers.user_ids.index(filters.annotator_id)
    return marks


def _inside(pool: PoolView, lasso: str) -> Marks:
    """Drawn once and looked up, since testing a million points against each edge is slow."""
    drawn = Pictures.new("1", (_LASSO_PIXELS, _LASSO_PIXELS))
    ImageDraw.Draw(drawn).polygon([float(part) * (_LASSO_PIXELS - 1) for part in lasso.split(",")], fill=1)
    places = pool.analysis(POOL_MAP).arrays.get("places", np.empty((0, 2), np.float32))[: pool.size]
    # An image that the map lacks lies at NaN.
    x, y = (np.fmax(places, 0) * (_LASSO_PIXELS - 1)).astype(np.int32).T
    inside = np.zeros(pool.size, np.bool_)
    inside[: len(places)] = np.asarray(drawn).ravel()[y * _LASSO_PIXELS + x] & ~np.isnan(places[:, 0])
    return inside
