from typing import Annotated

from fastapi import Query

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.reports import schemas, service
from fewlabels_server.reports.breakdown import FOLDER, accuracy_by
from fewlabels_server.reports.progress import project_progress
from fewlabels_server.reports.quality import project_quality
from fewlabels_server.reports.status import project_status
from fewlabels_server.schemas import Level

routes = Routers("reports")


@routes.member.get("/projects/{project_id}/status")
def get_status(backend: TheBackend, caller: Caller, project_id: str) -> schemas.Status:
    """The counts, and the state of the ranking."""
    return project_status(backend, caller, project_id)


@routes.admin.get("/projects/{project_id}/report")
def get_report(backend: TheBackend, project_id: str) -> schemas.Report:
    """Labels per class, estimated accuracy and the learning curve. Accuracies are fractions."""
    return service.project_report(backend, project_id)


@routes.admin.get("/projects/{project_id}/quality")
def get_quality(backend: TheBackend, project_id: str, level: Level = None) -> schemas.Quality:
    """From the spot checks: precision and recall by class, the confusion matrix, and the trend."""
    return project_quality(backend, project_id, level)


@routes.admin.get("/projects/{project_id}/accuracy")
def get_accuracy_by(
    backend: TheBackend,
    project_id: str,
    by: Annotated[str, Query(description="A field, or `folder`.")] = FOLDER,
    level: Level = None,
) -> schemas.Breakdown:
    """The estimated accuracy for each value of a field."""
    return accuracy_by(backend, project_id, by, level)


@routes.admin.get("/projects/{project_id}/drift")
def get_drift(backend: TheBackend, project_id: str) -> schemas.Drift:
    """The parts of the pool that differ from the labeled images."""
    return service.project_drift(backend, project_id)


@routes.admin.get("/projects/{project_id}/progress")
def get_progress(backend: TheBackend, project_id: str) -> schemas.Progress:
    """The next useful step."""
    return project_progress(backend, project_id)


@routes.admin.post("/projects/{project_id}/audits", summary="Request Spot Checks")
def request_audits(backend: TheBackend, project_id: str, body: schemas.AuditRequest) -> schemas.AuditProgress:
    """Puts more spot checks at the front of the queue, to narrow the interval."""
    return service.request_audits(backend, project_id, body.count)
