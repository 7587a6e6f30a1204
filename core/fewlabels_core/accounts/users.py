"""Finding an account, and what an admin can do to one."""

import unicodedata

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fewlabels_core.accounts.credentials import SEEDED_ADMIN
from fewlabels_core.accounts.devices import keep_latest_devices
from fewlabels_core.accounts.issuing import end_issued
from fewlabels_core.accounts.names import fold_name
from fewlabels_core.errors import Conflict
from fewlabels_core.tables import Lease, Membership, Token, User
from fewlabels_core.tables.accounts import Role

MIN_PASSWORD_LENGTH = 8


def find_user(session: Session, name: str) -> User | None:
    """Stored look-alikes are filed under their invisible characters, so that spelling is tried first."""
    for key in (unicodedata.normalize("NFKC", name).strip().casefold(), fold_name(name)):
        if user := session.scalar(select(User).filter_by(folded_name=key)):
            return user
    return None


def set_name(session: Session, user: User, name: str) -> None:
    """`name` is tidy. The user need not be in the session yet."""
    folded = fold_name(name)
    rivals = select(User).where((User.folded_name == folded) | User.spelled_name.is_not(None))
    is_taken = user.folded_name != folded and any(
        other is not user and folded in map(fold_name, (other.name, other.display_name))
        for other in session.scalars(rivals)
    )
    if is_taken or folded == SEEDED_ADMIN:
        raise Conflict(f"The name {name!r} is taken.")
    user.name, user.folded_name, user.spelled_name = name, folded, None


def set_password(session: Session, user: User, password_hash: str) -> None:
    """Signs them out of every browser. Their API tokens stay."""
    user.password_hash = password_hash
    session.execute(delete(Token).filter_by(user_id=user.id, kind="session"))
    keep_latest_devices(session, user.id)


def set_role(session: Session, user: User, role: Role) -> None:
    user.role = role
    if role != "admin":
        end_issued(session, user)
        theirs = select(Membership.project_id).filter_by(user_id=user.id)
        session.execute(delete(Lease).where(Lease.user_id == user.id, Lease.project_id.not_in(theirs)))


def set_disabled(session: Session, user: User, disabled: bool) -> None:
    """Their labels, memberships and own API tokens stay, for the day that they are enabled again."""
    user.disabled = disabled
    if disabled:
        session.execute(delete(Token).filter_by(user_id=user.id, kind="session"))
        session.execute(delete(Lease).filter_by(user_id=user.id))
        end_issued(session, user)
