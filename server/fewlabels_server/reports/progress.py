"""The next useful step toward a labeled pool: teach, check, finish, export."""

from typing import NamedTuple

import numpy as np

from fewlabels_core.backend import Backend
from fewlabels_core.catalog import UNSURE
from fewlabels_core.certificates.certificates import JUDGED, certificates_in, decisions_left
from fewlabels_core.certificates.forecast import Forecast
from fewlabels_core.certificates.steering import LABELS_PER_CLASS, labels_to_teach
from fewlabels_core.evaluation.reserve import count_reporting
from fewlabels_core.tables import Certificate
from fewlabels_core.text.wording import worded
from fewlabels_server.certificates.schemas import USUAL_ERROR_RATE, Target
from fewlabels_server.certificates.service import next_forecast
from fewlabels_server.gallery.index import PARTIAL
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.reports.schemas import Action, Progress, Stage
from fewlabels_server.review.service import waiting_suspects

# Enough for an interval of about ten points either way.
_AUDITS_TO_CHECK = 30
# The model is this sure that a label is wrong before a look at it is the next step.
_GLARING = 0.9
# A certificate is advised if it saves this share of the decisions that are left.
_WORTHWHILE = 0.25
_USUAL_RATES = (USUAL_ERROR_RATE, 0.05)


class _Step(NamedTuple):
    stage: Stage
    action: Action
    advice: str
    images: int | None = None
    error_rate: float | None = None


def project_progress(backend: Backend, project_id: str) -> Progress:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        waiting = waiting_suspects(pool)
        arrays = pool.predictions.arrays
        sureness = arrays.get("suspect_confidence", np.empty(0))[waiting]
        is_familiar = pool.outcomes[arrays.get("suspects", waiting)[waiting]] != UNSURE
        step = _next_step(pool, glaring=int((sureness[is_familiar] >= _GLARING).sum()))
        step = step._replace(advice=worded(step.advice, pool.project.pool.media))
        return Progress(**step._asdict(), suspects=len(waiting), **pool.freshness)


def _next_step(pool: PoolView, glaring: int) -> _Step:
    project = pool.project
    left = project.open_count + project.labels.skipped_count
    if not project.pool.size:
        return _Step("teach", "upload", "Add images. Labeling can start as soon as the first is in.")
    if not left:
        return _Step("export", "export", "Every image has an answer or a certified machine label.")
    tries = certificates_in(pool.session, project.id, (*JUDGED, "qualified"))
    last = tries[-1] if tries else None
    if last and last.state == "auditing":
        more = decisions_left(pool.session, project)
        return _Step("finish", "label", "Answer what the queue asks. The model labels the rest.", more)
    if last and last.state in ("qualified", "suspended"):
        return _Step("finish", "certify", "A certificate waits for your decision.")
    if last and last.state in ("preparing", "granting"):
        return _Step("finish", "certify", "A worker is busy with the certificate.")

    rate, expected = _worthwhile_certificate(pool, last)
    wanted = labels_to_teach(pool.taxonomy.count_at(None))
    lacking = wanted - _taught(pool, wanted)
    if lacking > 0 and project.open_count and not project.labels.certified_count:
        return _Step("teach", "label", "Label the images that teach the model most.", min(left, lacking))
    reserve, answered = count_reporting(project)
    if (unchecked := min(_AUDITS_TO_CHECK, reserve) - answered) > 0 and not tries:
        return _Step(
            "check", "audit", "Answer some random spot checks, to see how good the model is.", unchecked
        )
    if glaring and not tries:
        return _Step("check", "review", "Some labels look wrong, and they mislead the model.", glaring)
    if expected:
        saved, share = project.open_count - expected.decisions, f"{100 * rate:g}%"
        advice = f"The model can label about {saved:,} images, with at most {share} of all labels wrong."
        return _Step("finish", "certify", advice, error_rate=rate)
    if project.labels.certified_count:
        return _Step(
            "finish", "label", "No certificate covers these images, so they are left for people.", left
        )
    return _Step(
        "finish", "label", "A certificate would save little so far. Go on labeling, singly or in the grid."
    )


def _taught(pool: PoolView, wanted: int) -> int:
    """Labels that came in bulk may all be easy or of one site, so the queue must look too."""
    classes = pool.main_classes[pool.answers.in_bulk & (pool.answers.standing != PARTIAL)]
    in_bulk = np.bincount(classes[classes >= 0])
    picked = pool.project.labels.labeled_count - int(in_bulk.sum())
    return picked + min(wanted // 2, int(in_bulk.clip(max=LABELS_PER_CLASS).sum()))


def _worthwhile_certificate(pool: PoolView, last: Certificate | None) -> tuple[float, Forecast | None]:
    """At the rate that the admin asked for last, or else at the strictest usual one."""
    for rate in [last.error_rate] if last else _USUAL_RATES:
        target = Target.model_validate({"error_rate": rate, "scope": "pool"})
        expected = next_forecast(pool.session, pool.project, pool.predictions, target)
        if expected and expected.decisions <= (1 - _WORTHWHILE) * pool.project.open_count:
            return rate, expected
    return 0, None
