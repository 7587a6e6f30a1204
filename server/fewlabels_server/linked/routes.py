from fewlabels_server.access import Routers, TheBackend
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.linked import service
from fewlabels_server.linked.schemas import LinkedFolder

routes = Routers("linked folder")


@routes.admin.get("/projects/{project_id}/linked-folder")
def get_linked_folder(backend: TheBackend, project_id: str) -> LinkedFolder:
    """The folder that is indexed in place, as last checked. Only a command on its machine can name one."""
    return service.describe(backend, project_id)


@routes.admin.post("/projects/{project_id}/linked-folder/check", status_code=202)
def check_linked_folder(backend: TheBackend, project_id: str) -> JobView:
    """Adds its new files to the pool, and notes those that are gone or have changed."""
    return service.check(backend, project_id)
