from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.classes import service
from fewlabels_server.classes.schemas import (
    ClassChanges,
    ClassChangeView,
    ClassNames,
    ClassView,
    Merge,
    NewClass,
)
from fewlabels_server.schemas import Page, Paging

routes = Routers("classes")


@routes.member.post("/projects/{project_id}/classes", status_code=201)
def add_class(backend: TheBackend, caller: Caller, project_id: str, body: NewClass) -> ClassView:
    """For annotators only where the project has `annotators_add_classes`."""
    return service.add(backend, caller, project_id, body)


@routes.member.post("/projects/{project_id}/classes/ensure")
def ensure_classes(backend: TheBackend, caller: Caller, project_id: str, body: ClassNames) -> Page[ClassView]:
    """The class for each name, or the last of each path. Those that are lacking are added, all or none."""
    return service.ensure(backend, caller, project_id, body)


@routes.admin.patch("/classes/{class_id}")
def change_class(backend: TheBackend, class_id: str, body: ClassChanges) -> ClassView:
    return service.change(backend, class_id, body)


@routes.admin.post("/classes/{class_id}/merge")
def merge_class(backend: TheBackend, class_id: str, body: Merge) -> ClassView:
    """Its labels, also those still on their way, count for the other class. The log keeps what was said."""
    return service.merge(backend, class_id, body.into)


@routes.admin.delete("/classes/{class_id}", status_code=204)
def delete_class(backend: TheBackend, class_id: str) -> None:
    """Its images go back to the queue. The log keeps what was said."""
    service.delete(backend, class_id)


@routes.admin.get("/projects/{project_id}/class-changes")
def list_class_changes(backend: TheBackend, project_id: str, paging: Paging) -> Page[ClassChangeView]:
    """Merges and deletions, newest first."""
    return service.list_changes(backend, project_id, paging)


@routes.admin.post("/class-changes/{change_id}/undo")
def undo_class_change(backend: TheBackend, change_id: str) -> ClassChangeView:
    """Brings the class back with its labels, votes and gold questions. Later answers stay."""
    return service.undo(backend, change_id)
