from typing import Annotated, Any

from fastapi import Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.access.downloads import attachment
from fewlabels_server.exports import pinning, service
from fewlabels_server.exports.schemas import (
    ExportContents,
    ExportOptions,
    NewPinnedExport,
    PinnedExportView,
    PredictionsRequest,
)
from fewlabels_server.exports.splits import parts_for
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page, Paging

routes = Routers("exports")
Options = Annotated[ExportOptions, Query()]
_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for _, media_type in service.FILE_TYPES.values()}}
}


@routes.admin.get("/projects/{project_id}/export", response_class=StreamingResponse, responses=_FILE)
async def export_labels(backend: TheBackend, project_id: str, options: Options) -> StreamingResponse:
    """CSV has a row for each path: `file_name,label,source,confidence,sha256`. Never a bare prediction.

    A certified label has the source `model`, and a confidence. A text project adds `text` and the fields.
    """
    parts = await parts_for(backend, project_id, options)
    name, media_type, chunks, *_ = await run_in_threadpool(
        service.export, backend, project_id, options, parts
    )
    return StreamingResponse(chunks, media_type=media_type, headers=attachment(name))


@routes.admin.get("/projects/{project_id}/export/contents")
async def get_export_contents(backend: TheBackend, project_id: str, options: Options) -> ExportContents:
    """What the export would hold. Fails as the export would."""
    parts = await parts_for(backend, project_id, options)
    return await run_in_threadpool(service.contents, backend, project_id, options, parts)


@routes.admin.post("/projects/{project_id}/export/predictions", status_code=202)
def export_predictions(
    backend: TheBackend, caller: Caller, project_id: str, body: PredictionsRequest
) -> JobView:
    """The current model's probability of every class, for every image. The job's result names the file."""
    return service.export_predictions(backend, caller, project_id, body)


@routes.admin.post("/projects/{project_id}/pinned-exports", status_code=201)
async def pin_export(backend: TheBackend, project_id: str, body: NewPinnedExport) -> PinnedExportView:
    """Makes the export, and stores it under the name. It answers when that is done."""
    await run_in_threadpool(pinning.require_free_name, backend, project_id, body.name)
    parts = await parts_for(backend, project_id, body)
    return await run_in_threadpool(pinning.pin, backend, project_id, body, parts)


@routes.admin.get("/projects/{project_id}/pinned-exports")
def list_pinned_exports(backend: TheBackend, project_id: str, paging: Paging) -> Page[PinnedExportView]:
    """Newest first."""
    return pinning.list_pinned(backend, project_id, paging)


@routes.admin.get(
    "/projects/{project_id}/pinned-exports/{name}", response_class=FileResponse, responses=_FILE
)
def download_pinned_export(backend: TheBackend, project_id: str, name: str) -> FileResponse:
    """The same bytes every time, whatever has happened to the project."""
    path, file_name, media_type = pinning.pinned_file(backend, project_id, name)
    return FileResponse(path, media_type=media_type, filename=file_name)


@routes.admin.delete("/projects/{project_id}/pinned-exports/{name}", status_code=204)
def delete_pinned_export(backend: TheBackend, project_id: str, name: str) -> None:
    pinning.unpin(backend, project_id, name)
