from fastapi.responses import FileResponse

from fewlabels_core.tables.jobs import JobState
from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.jobs import service
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page, Paging

routes = Routers("jobs")


@routes.admin.get("/jobs")
def list_jobs(
    backend: TheBackend, paging: Paging, project_id: str | None = None, state: JobState | None = None
) -> Page[JobView]:
    """Newest first. The ranking that follows every label is listed only when it fails."""
    return service.list_jobs(backend, project_id, state, paging)


@routes.admin.get("/jobs/{job_id}")
def get_job(backend: TheBackend, job_id: str) -> JobView:
    return service.get(backend, job_id)


@routes.admin.get("/jobs/{job_id}/files/{name}", response_class=FileResponse)
def download_job_file(backend: TheBackend, job_id: str, name: str) -> FileResponse:
    """One of those that the job's result lists under `files`. They are kept for a day."""
    path = service.file_path(backend, job_id, name)
    return FileResponse(path, media_type="application/octet-stream", filename=name)


@routes.admin.post("/jobs/{job_id}/cancel")
def cancel_job(backend: TheBackend, job_id: str) -> JobView:
    """What the job has stored so far stays; it stores nothing more."""
    return service.cancel(backend, job_id)


@routes.admin.post("/jobs/{job_id}/retry", status_code=202)
def retry_job(backend: TheBackend, job_id: str) -> JobView:
    return service.retry(backend, job_id)
