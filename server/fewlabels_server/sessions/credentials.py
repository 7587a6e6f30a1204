"""Finds the user behind a bearer token or a session cookie."""

from fastapi import Request
from sqlalchemy import select

from fewlabels_core.accounts import hash_secret
from fewlabels_core.errors import Forbidden, NotSignedIn
from fewlabels_core.prepared import Link, Prepared, given
from fewlabels_core.tables import Token, User, now
from fewlabels_server.protection import SAFE_METHODS

DISABLED = "This account is disabled. Ask an admin."
_OWNER = Prepared(
    select(User.id, User.name, User.role, User.disabled)
    .join(Token)
    .where(
        Token.secret_hash == given("hashed"), Token.expires_at.is_(None) | (Token.expires_at > given("now"))
    )
)


def cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and two installations on one machine must not sign each other out.
    return f"fewlabels_{request.url.port or 'session'}"


def authenticate(link: Link, request: Request) -> User:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        secret = request.cookies.get(cookie_name(request), "")
        if secret and request.method not in SAFE_METHODS and "origin" not in request.headers:
            raise Forbidden("A request that changes something with a cookie needs an Origin header.")
    if not secret:
        raise NotSignedIn("Sign in, or send `Authorization: Bearer TOKEN`.")
    owners = _OWNER.run(link, hashed=hash_secret(secret.strip()), now=now())
    if not owners:
        raise NotSignedIn("This token or session is unknown, revoked or expired.")
    [(user_id, name, role, disabled)] = owners
    if disabled:
        raise NotSignedIn(DISABLED)
    return User(id=user_id, name=name, role=role, disabled=False)
