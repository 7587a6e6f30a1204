"""Who may call what. A route's class states its rule, which is applied before the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, ClassVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.database.prepared import Link, Prepared, given
from fewlabels_core.errors import Forbidden, InvalidInput, NotFound
from fewlabels_core.labels.image_log import IMAGE
from fewlabels_core.tables import Membership, User
from fewlabels_core.tables.accounts import ProjectRole
from fewlabels_server.access.credentials import authenticate
from fewlabels_server.access.fast_lane import in_fast_lane
from fewlabels_server.access.request_limits import limited_json, read_form
from fewlabels_server.access.scopes import TokenLimits

_MEMBERSHIP = Prepared(select(Membership.role).filter_by(project_id=given("project"), user_id=given("user")))


class PublicRoute(APIRoute):
    needs_user: ClassVar[bool] = False

    def permit(self, link: Link, user: User, path: dict[str, str], role: ProjectRole | None) -> None:
        """Raise unless this user may call the route. `role` is theirs in the project that the path names."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        options, body = _query_names(self.dependant), self.body_field and self.body_field.field_info
        model, is_form = body and body.annotation, "form-data" in getattr(body, "media_type", "")

        async def guarded(request: Request) -> Response:
            if "\0" in request.scope["path"]:
                raise NotFound("No id holds a null character.")
            if self.needs_user:
                # On SQLite these look-ups take less time than a change of thread.
                is_instant = request.app.state.backend.database.is_embedded
                request.state.user = (
                    self._admit(request) if is_instant else await in_fast_lane(self._admit, request)
                )
            if unknown := set(request.query_params) - options:
                raise InvalidInput(f"{min(unknown)}: unknown option")
            # A form is streamed to disk, and any other body is held in memory.
            return await handle(
                await read_form(request, model) if is_form else limited_json(request, self.needs_user, model)
            )

        return guarded

    def _admit(self, request: Request) -> User:
        with request.app.state.backend.database.look_up() as link:
            user = authenticate(link, request)
            if limits := request.state.limits:
                limits.permit(link, self.name, request.path_params)
            owner = User(id=user.id, role=limits.role) if limits else user
            role: ProjectRole | None = "admin" if owner.role == "admin" else request.state.member_role
            self.permit(link, owner, request.path_params, role)
            return user


def _query_names(dependant: Dependant) -> set[str]:
    own: set[str] = set()
    for parameter in dependant.query_params:
        own.update(getattr(parameter.field_info.annotation, "model_fields", [parameter.alias]))
    return own.union(*map(_query_names, dependant.dependencies))


class SignedInRoute(PublicRoute):
    needs_user = True


class MemberRoute(SignedInRoute):
    """For admins, and members of the project that the path names, itself or through an image."""

    def permit(self, link: Link, user: User, path: dict[str, str], role: ProjectRole | None) -> None:
        if not role and "project_id" not in path and (image := IMAGE.first(link, image=path["image_id"])):
            role = role_in(link, user, image.project_id)
        if not role:
            raise NotFound("This does not exist, or belongs to a project that you are not a member of.")


class ReviewerRoute(MemberRoute):
    def permit(self, link: Link, user: User, path: dict[str, str], role: ProjectRole | None) -> None:
        super().permit(link, user, path, role)
        require_reviewer(role)


def role_in(link: Link, user: User, project_id: str) -> ProjectRole | None:
    if user.role == "admin":
        return "admin"
    return next((role for (role,) in _MEMBERSHIP.run(link, project=project_id, user=user.id)), None)


def require_reviewer(role: ProjectRole | None) -> None:
    if role not in ("admin", "reviewer"):
        raise Forbidden("Only a reviewer or an admin may do this.")


def cause_for(user: User, error: str) -> str:
    """A job's own words can hold the server's paths and the names of other people's files."""
    return error if user.role == "admin" else "The cause is shown to admins."


class AdminRoute(SignedInRoute):
    def permit(self, link: Link, user: User, path: dict[str, str], role: ProjectRole | None) -> None:
        if user.role != "admin":
            raise Forbidden("Only an admin may do this.")


class Routers:
    """One noun's routes, grouped by who may call them."""

    def __init__(self, tag: str) -> None:
        self.public = APIRouter(route_class=PublicRoute, tags=[tag])
        self.signed_in = APIRouter(route_class=SignedInRoute, tags=[tag])
        self.member = APIRouter(route_class=MemberRoute, tags=[tag])
        self.reviewer = APIRouter(route_class=ReviewerRoute, tags=[tag])
        self.admin = APIRouter(route_class=AdminRoute, tags=[tag])


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(request: Request) -> User:
    user: User = request.state.user
    return user


async def _token_id(request: Request) -> str:
    return str(request.state.token_id)


async def _limits(request: Request) -> TokenLimits | None:
    limits: TokenLimits | None = request.state.limits
    return limits


TheBackend = Annotated[Backend, Depends(_backend)]
Caller = Annotated[User, Depends(_caller)]
# Of the token or session that the caller came with.
CallerToken = Annotated[str, Depends(_token_id)]
# None unless that token is limited to a project.
CallerLimits = Annotated[TokenLimits | None, Depends(_limits)]
