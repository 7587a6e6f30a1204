from typing import Annotated

from fastapi import File

from fewlabels_core.imports.labels import applying
from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.imports import classes, service
from fewlabels_server.imports.schemas import (
    ClassImportResult,
    ClassUpload,
    ImportResult,
    ImportView,
    LabelUpload,
)
from fewlabels_server.schemas import Page, Paging

routes = Routers("imports")


@routes.admin.post("/projects/{project_id}/labels/import")
def import_labels(
    backend: TheBackend, caller: Caller, project_id: str, form: Annotated[LabelUpload, File()]
) -> ImportResult:
    """Rows with a problem are listed, and the rest goes in. Sending the file again changes nothing."""
    return service.import_labels(backend, caller, project_id, form)


@routes.admin.get("/projects/{project_id}/imports")
def list_imports(backend: TheBackend, project_id: str, paging: Paging) -> Page[ImportView]:
    """Newest first."""
    return service.list_imports(backend, project_id, paging)


@routes.admin.post("/imports/{import_id}/undo")
def undo_import(backend: TheBackend, caller: Caller, import_id: str) -> ImportView:
    """Takes back its labels, and the classes that only it has used. Later answers stay."""
    return ImportView.model_validate(applying.undo_import(backend, import_id, caller.id))


@routes.admin.post("/projects/{project_id}/classes/import")
def import_classes(
    backend: TheBackend, project_id: str, form: Annotated[ClassUpload, File()]
) -> ClassImportResult:
    """Adds what the project lacks, and gives classes of the top level their parents, all or none."""
    return classes.import_classes(backend, project_id, form)
