import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query
from fastapi.responses import StreamingResponse

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.exports import service
from fewlabels_server.exports.schemas import ExportContents, ExportOptions, PredictionsRequest
from fewlabels_server.jobs.schemas import JobView

routes = Routers("exports")
Options = Annotated[ExportOptions, Query()]
_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for _, media_type in service.FILE_TYPES.values()}}
}


@routes.admin.get("/projects/{project_id}/export", response_class=StreamingResponse, responses=_FILE)
def export_labels(backend: TheBackend, project_id: str, options: Options) -> StreamingResponse:
    """CSV has a row for each path: `file_name,label,source,confidence,sha256`. Never a bare prediction.

    A certified label has the source `model`, and a confidence.
    """
    name, media_type, chunks = service.export(backend, project_id, options)
    plain = re.sub(r"[^A-Za-z0-9._-]+", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return StreamingResponse(chunks, media_type=media_type, headers={"Content-Disposition": disposition})


@routes.admin.get("/projects/{project_id}/export/contents")
def get_export_contents(backend: TheBackend, project_id: str, options: Options) -> ExportContents:
    """What the export would hold. Fails as the export would."""
    return service.contents(backend, project_id, options)


@routes.admin.post("/projects/{project_id}/export/predictions", status_code=202)
def export_predictions(
    backend: TheBackend, caller: Caller, project_id: str, body: PredictionsRequest
) -> JobView:
    """The current model's probability of every class, for every image. The job's result names the file."""
    return service.export_predictions(backend, caller, project_id, body)
