from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.evaluation.accuracy import estimate_accuracy
from fewlabels_core.evaluation.kept import from_kept
from fewlabels_core.jobs.kinds import EXPORT_MODEL, Version
from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.labels.spot_checks import marked, spot_checks
from fewlabels_core.projects import changing_project, get_project, reading_project
from fewlabels_core.tables import Comparison, ModelVersion, Project, TrainedNetwork, User
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.training.exposure import settings_of
from fewlabels_core.training.promotion import end_comparison, request_promotion, usable_version
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.models.schemas import ComparisonView, ModelView
from fewlabels_server.reports.schemas import Audited
from fewlabels_server.schemas import Page, PageRequest


def list_versions(backend: Backend, project_id: str, paging: PageRequest) -> Page[ModelView]:
    with reading_project(backend, project_id) as (session, project):
        worth_listing = ModelVersion.kept | (ModelVersion.number == project.model.model_version)
        query = select(ModelVersion).filter_by(project_id=project.id).where(worth_listing)
        view = partial(_view, session, project, spot_checks(session, project).answers)
        return paging.fetch(session, query, ModelVersion.number, view, newest_first=True)


def get_version(backend: Backend, project_id: str, number: int) -> ModelView:
    with reading_project(backend, project_id) as (session, project):
        if (version := session.get(ModelVersion, (project.id, number))) is None:
            raise NotFound(f"This project has no model {number}.")
        return _view(session, project, spot_checks(session, project).answers, version)


def promote(backend: Backend, caller: User, project_id: str, number: int | None) -> JobView:
    """With no number, the version that the last promotion replaced."""
    with changing_project(backend, project_id, alone=True) as (session, project):
        if (number := number or project.model.previous_version) is None:
            raise Conflict("No model has been replaced in this project, so there is nothing to roll back to.")
        version = usable_version(session, project, number)
        chosen = "it" if number == project.model.candidate_version else "another model"
        end_comparison(session, project, "closed", f"An admin chose {chosen}.")
        return JobView.model_validate(request_promotion(session, version, caller.id))


def dismiss(backend: Backend, project_id: str, number: int) -> None:
    with changing_project(backend, project_id, alone=True) as (session, project):
        if project.model.candidate_version != number:
            raise Conflict(f"Model {number} is not being compared.")
        end_comparison(session, project, "closed", "An admin kept the current model.")


def export(backend: Backend, caller: User, project_id: str, number: int) -> JobView:
    with backend.write() as session:
        version = usable_version(session, get_project(session, project_id, lock=True), number)
        if version.weights_key is None:
            raise Conflict(
                f"Model {number} was made before any label. Put it in use, label, and export that."
            )
        version.kept = True
        return JobView.model_validate(
            EXPORT_MODEL.enqueue(session, project_id, Version(number=number), caller.id)
        )


def _view(session: Session, project: Project, audits: list[BlindAnswer], version: ModelVersion) -> ModelView:
    network = session.get(TrainedNetwork, version.network_id) if version.network_id else None
    comparison = session.get(Comparison, (project.id, version.number))
    accuracy = _accuracy(project, audits, version)
    return ModelView(
        number=version.number,
        method=network.method if network else version.method,
        labels=version.label_count,
        in_use=version.number == project.model.model_version,
        replaced_last=version.number == project.model.previous_version,
        head=version.recipe,
        network=settings_of(network) if network else None,
        losses=network.losses if network else [],
        accuracy=Audited(**accuracy) if accuracy else None,
        comparison=ComparisonView.model_validate(comparison) if comparison else None,
        created_at=version.created_at,
    )


def _accuracy(project: Project, audits: list[BlindAnswer], version: ModelVersion) -> dict[str, Any] | None:
    if version.number == project.model.model_version:
        return project.model.evaluation
    predicted = version.audit_predictions or {}
    # The audit images that it knows are a uniform sample of the pool as it was then.
    known, taxonomy = [audit for audit in audits if str(audit.number) in predicted], Taxonomy.of(project)
    said = [from_kept(predicted[str(audit.number)], taxonomy) for audit in known]
    return estimate_accuracy(marked(known, said, taxonomy)) if known else None
