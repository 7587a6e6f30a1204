"""Asking for a model version to be put in use, and ending the comparison that waits for labels."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.jobs import states
from fewlabels_core.projects import request_ranking
from fewlabels_core.tables import (
    Comparison,
    ComparisonImage,
    FieldImport,
    Job,
    ModelVersion,
    Project,
    TrainedNetwork,
)
from fewlabels_core.tables.models import ComparisonState


def usable_version(session: Session, project: Project, number: int) -> ModelVersion:
    version = session.get(ModelVersion, (project.id, number))
    if version is None:
        raise NotFound(f"This project has no model {number}.")
    if not version.kept and version.weights_key is None:
        raise Conflict(f"Model {number} is old, and its weights are no longer stored.")
    network = session.get(TrainedNetwork, version.network_id) if version.network_id else None
    if network and network.label_count and network.recipe.get("grouping", {}) != project.grouping:
        raise Conflict(
            f"Model {number} was trained under another grouping, so it has learned from images that now "
            "measure accuracy. Train again, or set the grouping back."
        )
    if network and has_lost_its_groups(session, network):
        raise Conflict(
            f"Model {number} was trained on the groups from an import that was undone, so it has learned "
            "from images that now measure accuracy. Train again."
        )
    return version


def has_lost_its_groups(session: Session, network: TrainedNetwork) -> bool:
    """Whether it learned from labels while fields that were undone since decided the reserve."""
    grouping, job = network.recipe.get("grouping", {}), session.get(Job, network.id)
    if not network.label_count or grouping.get("by") not in ("time", "field"):
        return False
    undone = select(FieldImport.field_names).filter_by(project_id=network.project_id)
    undone = undone.where(FieldImport.created_at < network.created_at)
    undone = undone.where(FieldImport.undone_at > (job or network).created_at)
    return any((grouping["field"] or "captured_at") in names for names in session.scalars(undone))


def request_promotion(session: Session, version: ModelVersion, user_id: str | None) -> Job:
    """The latest request wins."""
    earlier = select(Job).filter_by(project_id=version.project_id, kind="promote")
    for job in session.scalars(earlier.where(Job.state.in_(states.ACTIVE))).all():
        states.cancel(job)
    version.kept = True
    return states.enqueue(session, "promote", version.project_id, {"number": version.number}, user_id)


def end_comparison(session: Session, project: Project, state: ComparisonState, reason: str) -> None:
    """Does nothing if no comparison is undecided."""
    if project.candidate_version is not None:
        comparison = session.get_one(Comparison, (project.id, project.candidate_version))
        comparison.state, comparison.reason = state, reason
        project.candidate_version = None
        session.execute(delete(ComparisonImage).filter_by(project_id=project.id))
        request_ranking(session, project)  # which left those images out
