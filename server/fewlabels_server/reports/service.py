from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict
from fewlabels_core.evaluation.kept import from_kept
from fewlabels_core.evaluation.reserve import MIN_POOL, count_reporting
from fewlabels_core.pool.reembedding import open_reserve
from fewlabels_core.projects import changing_project, reading_project
from fewlabels_core.tables import Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.gallery.pool import PoolView
from fewlabels_server.reports.schemas import Accuracy, AuditProgress, ClassCount, CurvePoint, Drift, Report


def project_report(backend: Backend, project_id: str) -> Report:
    with reading_project(backend, project_id) as (_, project):
        evaluation, curve = project.model.evaluation, project.model.curve or {}
        accuracy, levels, points = None, [], []
        if evaluation:
            taxonomy, size = Taxonomy.of(project), project.pool.image_count
            newer = min(size - evaluation.get("through", size), project.pool.size)
            accuracy, *levels = (
                Accuracy(
                    baseline_class=taxonomy.caption(from_kept(each["baseline_class_id"], taxonomy)),
                    newer_images=newer,
                    **each,
                )
                for each in (evaluation, *evaluation.get("levels", ()))
            )
            earlier = [point for point in curve.get("points", []) if point["labels"] < evaluation["labels"]]
            points = [CurvePoint(**point) for point in [*earlier, evaluation]]
        return Report(
            classes=[ClassCount.model_validate(label_class) for label_class in project.classes],
            accuracy=accuracy,
            levels=levels,
            curve=points,
            audit=_audit_progress(project),
        )


def project_drift(backend: Backend, project_id: str) -> Drift:
    with backend.read() as session:
        pool = PoolView(backend, session, project_id)
        return Drift(items=pool.predictions.facts.get("drift", []), **pool.freshness)


def request_audits(backend: Backend, project_id: str, count: int) -> AuditProgress:
    with changing_project(backend, project_id, alone=True) as (session, project):
        reserve, answered = count_reporting(project)
        if count and project.pool.image_count < MIN_POOL:
            raise Conflict(
                f"A pool of fewer than {MIN_POOL} {project.pool.media}s has none set aside for spot checks."
            )
        if count:
            open_reserve(session, project)
        project.labels.audits_requested = min(count, reserve - answered)
        return _audit_progress(project)


def _audit_progress(project: Project) -> AuditProgress:
    reserve, answered = count_reporting(project)
    requested = min(project.labels.audits_requested, reserve - answered)
    return AuditProgress(reserve=reserve, answered=answered, requested=requested)
