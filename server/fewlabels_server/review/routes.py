from typing import Annotated

from fastapi import Query

from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.review import service
from fewlabels_server.review.schemas import Suspects

routes = Routers("review")


@routes.admin.get("/projects/{project_id}/review")
def list_suspect_labels(
    backend: TheBackend,
    project_id: str,
    cursor: Annotated[str, Query(pattern=r"^\d{1,9}$")] = "0",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Suspects:
    """Labels that the others contradict, worst first. Answer with a label and `via: review`."""
    return service.list_suspects(backend, project_id, int(cursor), limit)
