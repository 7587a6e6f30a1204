from typing import Annotated

from fastapi import File

from fewlabels_server.access import Caller, CallerLimits, Routers, TheBackend
from fewlabels_server.images.schemas import UploadResults
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page, Paging
from fewlabels_server.texts import preview, schemas, service

routes = Routers("texts")


@routes.admin.post("/projects/{project_id}/texts", status_code=201)
def add_texts(backend: TheBackend, caller: Caller, project_id: str, body: schemas.NewTexts) -> UploadResults:
    """One result for each text, in order. A bad text is refused and the rest goes in."""
    return service.add_texts(backend, caller, project_id, body)


@routes.admin.post("/projects/{project_id}/tables", status_code=202)
def upload_table(
    backend: TheBackend,
    caller: Caller,
    limits: CallerLimits,
    project_id: str,
    form: Annotated[schemas.TextTableUpload, File()],
) -> JobView:
    """Adds a text for each row. The job's result counts the rows by status, and has problems and notes."""
    if limits and form.label_column:
        limits.require("label")
    return service.upload_table(backend, caller, project_id, form)


@routes.admin.post("/projects/{project_id}/tables/preview")
def preview_table(
    backend: TheBackend, project_id: str, form: Annotated[schemas.TextTableUpload, File()]
) -> preview.TablePreview:
    """Its columns with their first cells, and which of them an upload would take. Nothing is stored."""
    return preview.preview_table(backend, project_id, form)


@routes.admin.get("/projects/{project_id}/tables")
def list_tables(backend: TheBackend, project_id: str, paging: Paging) -> Page[schemas.TextTableView]:
    """Those that an export can give back, newest first."""
    return service.list_tables(backend, project_id, paging)
