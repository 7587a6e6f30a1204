"""Accuracy for each value of a field, such as the site."""

from collections import Counter, defaultdict

import numpy as np
from sqlalchemy import select

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.evaluation.accuracy import estimate_accuracy
from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.labels.spot_checks import marked, spot_checks
from fewlabels_core.pool.fields import require_field, values_by_number
from fewlabels_core.tables import Image
from fewlabels_core.text.paths import folder_of
from fewlabels_server.gallery.index import IMPORT, PERSON, REMOVED
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.reports.schemas import Audited, Breakdown, Part

FOLDER = "folder"
_MOST_PARTS = 200


def accuracy_by(backend: Backend, project_id: str, field: str, level: int | None) -> Breakdown:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        values, standing = _values(pool, field), pool.answers.standing
        sizes = Counter(map(values.get, np.flatnonzero(standing != REMOVED).tolist()))
        labeled = Counter(map(values.get, np.flatnonzero(np.isin(standing, (PERSON, IMPORT))).tolist()))
        audits = defaultdict[str | None, list[BlindAnswer]](list)
        if pool.predictions.facts.get("model_version") and not pool.project.pool.is_regrouping:
            for audit in spot_checks(session, pool.project).answers:
                if not audit.answer.known or pool.predicted[audit.number] != NOTHING:
                    audits[values.get(audit.number)].append(audit)
        largest = sorted(dict(sizes.most_common(_MOST_PARTS)), key=lambda value: (value is None, value))
        items = [
            Part(
                value=value,
                images=sizes[value],
                labeled=labeled[value],
                accuracy=_accuracy(pool, audits[value], level),
            )
            for value in largest
        ]
        return Breakdown(items=items, **pool.freshness)


def _values(pool: PoolView, field: str) -> dict[int, str]:
    if field == FOLDER and field not in pool.project.pool.field_names:
        names = pool.session.execute(select(Image.number, Image.name).filter_by(project_id=pool.project.id))
        return {number: folder for number, name in names if (folder := folder_of(name))}
    require_field(pool.project, field)
    return values_by_number(pool.session, pool.project, field)


def _accuracy(pool: PoolView, audits: list[BlindAnswer], level: int | None) -> Audited | None:
    said = [pool.said_of(audit.number, level) for audit in audits]
    return Audited(**estimate_accuracy(marked(audits, said, pool.taxonomy, level))) if audits else None
