"""What an admin can do to an account."""

import unicodedata

from sqlalchemy import delete
from sqlalchemy.orm import Session

from fewlabels_core.tables import Invitation, Lease, Token, User

MIN_PASSWORD_LENGTH = 8


def fold_name(name: str) -> str:
    """Names that differ only in letter case are the same user's."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def set_password(session: Session, user: User, password_hash: str) -> None:
    """Signs them out of every browser. Their API tokens stay."""
    user.password_hash = password_hash
    session.execute(delete(Token).filter_by(user_id=user.id, kind="session"))


def set_disabled(session: Session, user: User, disabled: bool) -> None:
    """Their labels, memberships and API tokens stay, for the day that they are enabled again."""
    user.disabled = disabled
    if disabled:
        session.execute(delete(Token).filter_by(user_id=user.id, kind="session"))
        session.execute(delete(Lease).filter_by(user_id=user.id))
        # Or they could come back through a link that they made.
        session.execute(delete(Invitation).filter_by(invited_by=user.id))
