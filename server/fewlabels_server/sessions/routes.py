from fastapi import Request, Response

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.sessions import service
from fewlabels_server.sessions.schemas import PasswordChange, SignIn
from fewlabels_server.users.schemas import UserView

routes = Routers("sessions")


@routes.public.post("/session", status_code=201)
def sign_in(backend: TheBackend, request: Request, response: Response, body: SignIn) -> UserView:
    """Sets the session cookie that browsers use. Programs send a token instead."""
    return UserView.model_validate(service.sign_in(backend, request, response, body))


@routes.signed_in.get("/session")
def who_am_i(caller: Caller) -> UserView:
    return UserView.model_validate(caller)


@routes.signed_in.delete("/session", status_code=204)
def sign_out(backend: TheBackend, request: Request, response: Response) -> None:
    service.sign_out(backend, request, response)


@routes.signed_in.put("/session/password", status_code=204)
def change_password(
    backend: TheBackend, request: Request, response: Response, caller: Caller, body: PasswordChange
) -> None:
    """Your other browsers are signed out."""
    service.change_password(backend, request, response, caller, body)
