from typing import Annotated

from fastapi import File

from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.fields import service
from fewlabels_server.fields.schemas import FieldImportView, FieldView, SidecarResult, SidecarUpload
from fewlabels_server.schemas import Page, Paging

routes = Routers("fields")


@routes.admin.get("/projects/{project_id}/fields")
def list_fields(backend: TheBackend, project_id: str) -> Page[FieldView]:
    """The images' fields, and their values."""
    return service.list_fields(backend, project_id)


@routes.admin.post("/projects/{project_id}/fields/import")
def import_fields(
    backend: TheBackend, project_id: str, form: Annotated[SidecarUpload, File()]
) -> SidecarResult:
    """A value replaces the one before, and an empty cell changes nothing. `captured_at` sets the time."""
    return service.import_fields(backend, project_id, form)


@routes.admin.get("/projects/{project_id}/field-imports")
def list_field_imports(backend: TheBackend, project_id: str, paging: Paging) -> Page[FieldImportView]:
    """Newest first."""
    return service.list_imports(backend, project_id, paging)


@routes.admin.post("/field-imports/{import_id}/undo")
def undo_field_import(backend: TheBackend, import_id: str) -> FieldImportView:
    """Puts back the values that it replaced. Those from a later import or upload stay."""
    return service.undo_import(backend, import_id)
