from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.grid import service
from fewlabels_server.grid.schemas import GridClasses, GridRequest
from fewlabels_server.queue.schemas import Leased

routes = Routers("grid")


@routes.member.get("/projects/{project_id}/grid")
def list_grid_classes(backend: TheBackend, caller: Caller, project_id: str) -> GridClasses:
    """The open images, counted by predicted class."""
    return service.list_classes(backend, caller, project_id)


@routes.member.post("/projects/{project_id}/grid/lease")
def lease_grid_page(backend: TheBackend, caller: Caller, project_id: str, body: GridRequest) -> Leased:
    """Images that the model puts in one class and that nobody holds. None is `unsure`, or a spot check.

    In a multi-label project: images of which that class is unknown. It is suggested where it is likely.
    """
    return service.lease_page(backend, caller, project_id, body)
