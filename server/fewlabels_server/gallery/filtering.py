"""From filters to image numbers, in order."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fewlabels_core.digests import NOTHING
from fewlabels_core.reserve import REPORTING, answered_prefix
from fewlabels_server.gallery.index import MODEL, NONE, REMOVED, STANDINGS
from fewlabels_server.gallery.pool import PoolView, by_confidence
from fewlabels_server.gallery.schemas import Filters

Numbers = NDArray[np.int64]
Marks = NDArray[np.bool_]
_LASSO_PIXELS = 1024


def matching(pool: PoolView, filters: Filters, found: Numbers | None) -> Numbers:
    """`found` is what a search gave."""
    marks = _by_answer(pool, filters)
    if filters.predicted_class_id:
        marks &= pool.predicted == pool.position_of(filters.predicted_class_id)
    if filters.min_confidence is not None or filters.max_confidence is not None or filters.order != "natural":
        marks &= (pool.predicted != NOTHING) | (pool.answers.standing == MODEL)
        bits = pool.confidence.view(np.uint16)
        low, high = np.array([filters.min_confidence or 0, filters.max_confidence or 0], np.float16).view(
            np.uint16
        )
        marks &= (bits >= low) & ((bits <= high) | (filters.max_confidence is None))
    if filters.path:
        marks &= pool.index.names.containing(pool.session, pool.project, filters.path)
    if filters.audited:
        audited = np.zeros(pool.size, np.bool_)
        audited[[number for number, _, _ in answered_prefix(pool.session, pool.project, REPORTING)]] = True
        marks &= audited
    if filters.lasso:
        marks &= _inside(pool, filters.lasso)

    if filters.set == "outliers":
        found = pool.digest("atlas").arrays.get("outliers", np.empty(0, np.int64))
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


def groups_of(pool: PoolView, filters: Filters) -> NDArray[np.int32] | None:
    if filters.set == "none-groups":
        return np.where(
            pool.answers.standing == NONE, pool.column("survey", "none_groups", NOTHING, np.int32), NOTHING
        )
    if filters.set != "duplicates":
        return None
    groups = pool.column("atlas", "duplicates", NOTHING, np.int32)
    if not pool.project.removed_count:
        return groups
    groups = np.where(pool.answers.standing == REMOVED, NOTHING, groups)
    return np.where(np.bincount(groups + 1)[groups + 1] > 1, groups, NOTHING)


def _by_answer(pool: PoolView, filters: Filters) -> Marks:
    answers = pool.answers
    marks: Marks = (
        answers.standing == STANDINGS.index(filters.source) if filters.source else answers.standing != REMOVED
    )
    if filters.class_id:
        marks &= answers.classes == pool.position_of(filters.class_id)
    if filters.annotator_id:
        known = filters.annotator_id in answers.user_ids
        marks &= known and answers.users == answers.user_ids.index(filters.annotator_id)
    return marks


def _inside(pool: PoolView, lasso: str) -> Marks:
    """Drawn once and looked up, since testing a million points against each edge is slow."""
    drawn = Image.new("1", (_LASSO_PIXELS, _LASSO_PIXELS))
    ImageDraw.Draw(drawn).polygon([float(part) * (_LASSO_PIXELS - 1) for part in lasso.split(",")], fill=1)
    places = pool.digest("atlas").arrays.get("places", np.empty((0, 2), np.float32))[: pool.size]
    # An image that the map lacks lies at NaN.
    x, y = (np.fmax(places, 0) * (_LASSO_PIXELS - 1)).astype(np.int32).T
    inside = np.zeros(pool.size, np.bool_)
    inside[: len(places)] = np.asarray(drawn).ravel()[y * _LASSO_PIXELS + x] & ~np.isnan(places[:, 0])
    return inside
