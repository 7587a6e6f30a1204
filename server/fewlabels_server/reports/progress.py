"""The next useful step toward a labeled pool: teach, check, finish, export."""

from fewlabels_core.backend import Backend
from fewlabels_core.finishing.advice import is_worth_certifying, labels_before_retry, labels_to_teach
from fewlabels_core.finishing.certificates import UNDECIDED, certificates_in
from fewlabels_core.reserve import count_reporting
from fewlabels_server.certificates.schemas import Target
from fewlabels_server.certificates.service import next_forecast
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.reports.schemas import Action, Progress, Stage
from fewlabels_server.review.service import waiting_suspects

# Enough for an interval of about ten points either way.
_AUDITS_TO_CHECK = 30
# The model is this sure that a label is wrong before a look at it is the next step.
_GLARING = 0.9


def project_progress(backend: Backend, project_id: str) -> Progress:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        waiting = waiting_suspects(pool)
        glaring = (
            sum(pool.digest("survey").arrays["suspect_confidence"][waiting] >= _GLARING)
            if len(waiting)
            else 0
        )
        stage, action, count, advice = _next_step(pool, int(glaring))
        return Progress(
            stage=stage, action=action, count=count, advice=advice, suspects=len(waiting), **pool.freshness
        )


def _next_step(pool: PoolView, glaring: int) -> tuple[Stage, Action, int | None, str]:
    project, session = pool.project, pool.session
    left, classes = project.open_count + project.skipped_count, project.classes
    if not project.pool_size:
        return "teach", "upload", None, "Add images. Labeling can start as soon as the first is in."
    if not left:
        return "export", "export", None, "Every image has an answer or a certified machine label."
    tries = certificates_in(session, project.id, (*UNDECIDED, "granting", "certified", "failed"))
    last = tries[-1] if tries else None
    if last and last.state == "auditing":
        more = (last.verdict or {}).get("expected_more")
        return "finish", "label", more, "Answer the certificate's spot checks. They are first in the queue."
    if last and last.state not in ("certified", "failed"):
        waits = last.state == "qualified"
        return (
            "finish",
            "certify",
            None,
            "A certificate waits for your decision." if waits else "A certificate is being prepared.",
        )

    target = (
        Target(error_rate=last.error_rate, confidence=last.confidence) if last else Target.model_validate({})
    )
    expected = next_forecast(session, project, pool.digest("survey"), target)
    wanted = labels_to_teach(max(len(classes), 2), expected)
    if last and last.state == "failed":
        wanted = max(wanted, labels_before_retry(last.label_count))
    if project.labeled_count < wanted and project.open_count and not project.certified_count:
        count = min(left, wanted - project.labeled_count)
        return "teach", "label", count, "Label the images that teach the model most."
    reserve, answered = count_reporting(project)
    if (unchecked := min(_AUDITS_TO_CHECK, reserve) - answered) > 0 and not tries:
        return "check", "audit", unchecked, "Answer some random spot checks, to see how good the model is."
    if glaring and not tries:
        return "check", "review", glaring, "Some labels look wrong. Mistakes cost the model more than gaps."
    if expected and is_worth_certifying(expected, project.open_count) and project.labeled_count >= wanted:
        advice = f"An audit can certify the model's labels for about {expected.covered:,} images."
        return "finish", "certify", None, advice
    if project.certified_count:
        return "finish", "label", left, "The images that the model is least sure of are left for people."
    rate = f"{100 * target.error_rate:g}%"
    return (
        "finish",
        "label",
        left,
        f"A certificate at {rate} would save little so far. Go on labeling, singly or in the grid.",
    )
