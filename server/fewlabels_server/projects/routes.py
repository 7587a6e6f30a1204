from fewlabels_core.catalog import STRATEGIES
from fewlabels_core.tables.project_parts import IMAGE, Media
from fewlabels_core.text.wording import worded
from fewlabels_server.access import Caller, CallerLimits, CallerToken, Routers, TheBackend
from fewlabels_server.projects import guidelines, schemas, service
from fewlabels_server.schemas import Page, Paging

routes = Routers("projects")


@routes.admin.post("/projects", status_code=201)
def create_project(backend: TheBackend, body: schemas.NewProject) -> schemas.ProjectView:
    return service.create(backend, body)


@routes.signed_in.get("/projects")
def list_projects(
    backend: TheBackend, caller: Caller, limits: CallerLimits, paging: Paging
) -> Page[schemas.ProjectView]:
    """Newest first. An annotator sees only the projects that they belong to, and a limited token its own."""
    return service.list_visible(backend, caller, limits, paging)


@routes.member.get("/projects/{project_id}")
def get_project(backend: TheBackend, caller: Caller, project_id: str) -> schemas.OwnProjectView:
    """Its classes and settings."""
    return service.get(backend, caller, project_id)


@routes.admin.delete("/projects/{project_id}", status_code=204)
def delete_project(backend: TheBackend, project_id: str) -> None:
    """For good, with its labels and models. Files that no other project has are freed soon after."""
    service.delete_project(backend, project_id)


@routes.admin.patch("/projects/{project_id}")
def change_project(backend: TheBackend, project_id: str, body: schemas.ProjectChanges) -> schemas.ProjectView:
    return service.change(backend, project_id, body)


@routes.member.put("/projects/{project_id}/guidelines/read", status_code=204)
def mark_guidelines_read(
    backend: TheBackend, caller: Caller, project_id: str, body: schemas.GuidelinesRead
) -> None:
    """They then open by themselves again only after a change."""
    guidelines.mark_read(backend, caller, project_id, body.guidelines)


@routes.admin.get("/strategies")
def list_strategies(media: Media = IMAGE) -> Page[schemas.StrategyView]:
    return Page(
        items=[
            schemas.StrategyView(name=name, description=worded(text, media))
            for name, text in STRATEGIES.items()
        ]
    )


@routes.admin.get("/projects/{project_id}/folders")
def list_folders(backend: TheBackend, project_id: str) -> Page[schemas.FolderView]:
    """The folder names in a sample of the pool, as ideas for class names."""
    return service.list_folders(backend, project_id)


@routes.admin.get("/projects/{project_id}/members")
def list_members(backend: TheBackend, project_id: str, paging: Paging) -> Page[schemas.MemberView]:
    """Who may label here."""
    return service.list_members(backend, project_id, paging)


@routes.admin.put("/projects/{project_id}/members/{user_id}")
def add_member(
    backend: TheBackend,
    via: CallerToken,
    project_id: str,
    user_id: str,
    body: schemas.NewMember | None = None,
) -> schemas.MemberView:
    """Lets the user label here, with the `role` `annotator` or `reviewer`."""
    return service.add_member(backend, via, project_id, user_id, body.role if body else None)


@routes.admin.delete("/projects/{project_id}/members/{user_id}", status_code=204)
def remove_member(backend: TheBackend, project_id: str, user_id: str) -> None:
    """Their labels stay."""
    service.remove_member(backend, project_id, user_id)
