"""Asking for a model version to be put in use, and ending the comparison that waits for labels."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.jobs.kinds import PROMOTE, Version
from fewlabels_core.projects.revisions import request_ranking
from fewlabels_core.tables import Comparison, ComparisonImage, Job, ModelVersion, Project
from fewlabels_core.tables.models import ComparisonState
from fewlabels_core.training.exposure import has_seen_the_reserve


def usable_version(session: Session, project: Project, number: int) -> ModelVersion:
    version = session.get(ModelVersion, (project.id, number))
    if version is None:
        raise NotFound(f"This project has no model {number}.")
    if not version.kept and version.weights_key is None:
        raise Conflict(f"Model {number} is old, and its weights are no longer stored.")
    if has_seen_the_reserve(session, project, version.network_id):
        raise Conflict(
            f"Model {number} was trained under another grouping or on a smaller pool, so it has learned "
            f"from {project.pool.media}s that now measure accuracy. Train again, or bring the earlier "
            "groups back."
        )
    return version


def request_promotion(session: Session, version: ModelVersion, user_id: str | None) -> Job:
    """The latest request wins."""
    PROMOTE.cancel(session, version.project_id)
    version.kept = True
    return PROMOTE.enqueue(session, version.project_id, Version(number=version.number), user_id)


def compared_numbers(session: Session, project: Project) -> list[int]:
    """The images that the undecided comparison has drawn. None of them may be shown with a suggestion."""
    if project.model.candidate_version is None:
        return []
    plan = session.get_one(Comparison, (project.id, project.model.candidate_version)).plan
    return [n for n, _, _ in plan["sample"]] + [n for watch in plan["watched"] for n in watch["images"]]


def end_comparison(session: Session, project: Project, state: ComparisonState, reason: str) -> None:
    """Does nothing if no comparison is undecided."""
    if project.model.candidate_version is not None:
        comparison = session.get_one(Comparison, (project.id, project.model.candidate_version))
        comparison.state, comparison.reason = state, reason
        project.model.candidate_version = None
        session.execute(delete(ComparisonImage).filter_by(project_id=project.id))
        request_ranking(session, project)  # which left those images out
