from typing import Annotated

from fastapi import File

from fewlabels_core.tables.project_parts import IMAGE, Media
from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.encoders import service
from fewlabels_server.encoders.schemas import EncoderView, VectorResult, VectorUpload
from fewlabels_server.schemas import Page

routes = Routers("encoders")


@routes.admin.get("/encoders")
def list_encoders(backend: TheBackend, media: Media = IMAGE) -> Page[EncoderView]:
    """The models that the operator lets projects choose."""
    return service.list_encoders(backend, media)


@routes.admin.post("/projects/{project_id}/vectors")
def import_vectors(
    backend: TheBackend, project_id: str, form: Annotated[VectorUpload, File()]
) -> VectorResult:
    """Your own vectors, which the project then moves to. Images that the file leaves out keep theirs."""
    return service.import_vectors(backend, project_id, form)
