from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.queue.schemas import Leased
from fewlabels_server.refining import service
from fewlabels_server.refining.schemas import RefineRequest, Unrefined

routes = Routers("refining")


@routes.member.get("/projects/{project_id}/refine")
def count_unrefined(
    backend: TheBackend, caller: Caller, project_id: str, class_id: str | None = None
) -> Unrefined:
    """How many labels are coarse, or leave a class open."""
    return service.count(backend, caller, project_id, class_id)


@routes.member.post("/projects/{project_id}/refine/lease")
def lease_unrefined(backend: TheBackend, caller: Caller, project_id: str, body: RefineRequest) -> Leased:
    """Such images, each with what is `known` of it. An answer or a skip takes one off your list."""
    return service.lease(backend, caller, project_id, body)
