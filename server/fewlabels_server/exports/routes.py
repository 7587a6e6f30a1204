import re
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Query
from fastapi.responses import StreamingResponse

from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.exports import service

routes = Routers("exports")


class CsvResponse(StreamingResponse):
    media_type = "text/csv"


@routes.admin.get("/projects/{project_id}/export", response_class=CsvResponse)
def export_labels(
    backend: TheBackend,
    project_id: str,
    format: Literal["csv"] = "csv",
    verbatim: Annotated[
        bool, Query(description="Do not put `'` before cells that a spreadsheet would run as formulas.")
    ] = False,
    machine_labels: Annotated[bool, Query(description="False leaves certified labels out.")] = True,
) -> CsvResponse:
    """A row for each path: `file_name,label,source,confidence,sha256`. Never a bare prediction.

    A certified label has the source `model`, and a confidence.
    """
    name, chunks = service.csv_export(backend, project_id, verbatim, machine_labels)
    plain = re.sub(r"[^A-Za-z0-9._-]+", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return CsvResponse(chunks, headers={"Content-Disposition": disposition})
