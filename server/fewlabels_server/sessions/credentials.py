"""Finds the user behind a bearer token or a session cookie."""

from fastapi import Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.accounts import hash_secret
from fewlabels_core.errors import Forbidden, NotSignedIn
from fewlabels_core.tables import Token, User, now
from fewlabels_server.protection import SAFE_METHODS


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two installations on one machine must not sign each other out.
    return f"fewlabels_{request.url.port or 'session'}"


def authenticate(session: Session, request: Request) -> User:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = request.cookies.get(cookie_name(request), "")
        if secret and request.method not in SAFE_METHODS and "origin" not in request.headers:
            raise Forbidden("A request that changes something with a cookie needs an Origin header.")
    if not secret:
        raise NotSignedIn("Sign in, or send `Authorization: Bearer TOKEN`.")
    user = session.scalar(
        select(User)
        .join(Token)
        .where(Token.secret_hash == hash_secret(secret.strip()))
        .where(Token.expires_at.is_(None) | (Token.expires_at > now()))
    )
    if user is None:
        raise NotSignedIn("This token or session is unknown, revoked or expired.")
    return user
