from datetime import timedelta

from fastapi import Request, Response
from sqlalchemy import delete, select

from fewlabels_core.accounts import hash_secret, new_secret
from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput, NotSignedIn
from fewlabels_core.tables import Token, User, now
from fewlabels_core.users import fold_name, set_password
from fewlabels_server.sessions.credentials import DISABLED, cookie_name
from fewlabels_server.sessions.passwords import hash_password, password_matches
from fewlabels_server.sessions.schemas import PasswordChange, SignIn
from fewlabels_server.sessions.throttle import SignInThrottle
from fewlabels_server.users.service import get_user

SESSION_LIFETIME = timedelta(days=30)


def sign_in(backend: Backend, request: Request, response: Response, body: SignIn) -> User:
    throttle: SignInThrottle = request.app.state.throttle
    address, name = request.client.host if request.client else "", fold_name(body.name)
    throttle.attempt(address, name)
    with backend.read() as session:
        user = session.scalar(select(User).where(User.folded_name == name))
    if not password_matches(body.password, user.password_hash if user else None) or user is None:
        raise NotSignedIn("The name or the password is wrong.")
    throttle.succeeded(address, name)
    if user.disabled:
        raise NotSignedIn(DISABLED)
    start_session(backend, request, response, user.id)
    return user


def change_password(
    backend: Backend, request: Request, response: Response, caller: User, body: PasswordChange
) -> None:
    throttle: SignInThrottle = request.app.state.throttle
    attempt = request.client.host if request.client else "", fold_name(caller.name)
    throttle.attempt(*attempt)
    with backend.read() as session:
        stored = get_user(session, caller.id).password_hash
    if not password_matches(body.old_password, stored):
        raise InvalidInput("The old password is wrong.")
    throttle.succeeded(*attempt)
    password_hash = hash_password(body.password)
    with backend.write() as session:
        set_password(session, get_user(session, caller.id), password_hash)
    if cookie_name(request) in request.cookies:
        start_session(backend, request, response, caller.id)


def start_session(backend: Backend, request: Request, response: Response, user_id: str) -> None:
    secret = new_secret()
    with backend.write() as session:
        session.execute(delete(Token).where(Token.user_id == user_id, Token.expires_at < now()))
        session.add(
            Token(
                user_id=user_id,
                kind="session",
                name="browser",
                secret_hash=hash_secret(secret),
                expires_at=now() + SESSION_LIFETIME,
            )
        )
    response.set_cookie(
        cookie_name(request),
        secret,
        max_age=int(SESSION_LIFETIME.total_seconds()),
        httponly=True,
        samesite="lax",
        # A Secure cookie would make signing in impossible over plain HTTP on a LAN.
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
    )


def sign_out(backend: Backend, request: Request, response: Response) -> None:
    secret = request.cookies.get(cookie_name(request), "")
    with backend.write() as session:
        session.execute(
            delete(Token).where(Token.kind == "session", Token.secret_hash == hash_secret(secret))
        )
    response.delete_cookie(cookie_name(request))
