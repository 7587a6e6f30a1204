from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.images.schemas import UploadResults
from fewlabels_server.texts import schemas, service

routes = Routers("texts")


@routes.admin.post("/projects/{project_id}/texts", status_code=201)
def add_texts(backend: TheBackend, caller: Caller, project_id: str, body: schemas.NewTexts) -> UploadResults:
    """One result for each text, in order. A bad text is refused and the rest goes in."""
    return service.add_texts(backend, caller, project_id, body)
