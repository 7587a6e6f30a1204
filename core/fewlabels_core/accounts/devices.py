"""The browsers that have signed in to an account, each known by the secret in its device cookie."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from fewlabels_core.accounts.credentials import hash_secret
from fewlabels_core.tables import Device, now

# The longest that browsers keep a cookie.
DEVICE_LIFETIME = timedelta(days=400)
_KEPT_WITH_A_NEW_PASSWORD = 20


def known_device(session: Session, user_id: str, secrets: Iterable[str]) -> Device | None:
    own = select(Device).where(Device.user_id == user_id, Device.seen_at > now() - DEVICE_LIFETIME)
    return session.scalar(
        own.where(Device.secret_hash.in_(list(map(hash_secret, secrets)))).order_by(Device.secret_hash)
    )


def remember_device(session: Session, user_id: str, secret: str) -> None:
    session.execute(delete(Device).where(Device.user_id == user_id, Device.seen_at < now() - DEVICE_LIFETIME))
    session.merge(Device(user_id=user_id, secret_hash=hash_secret(secret), seen_at=now()))


def keep_latest_devices(session: Session, user_id: str) -> None:
    """Whoever had the old password could have collected any number of them, to guess the new one with."""
    own = select(Device.secret_hash).filter_by(user_id=user_id)
    latest = own.order_by(Device.seen_at.desc()).limit(_KEPT_WITH_A_NEW_PASSWORD)
    session.execute(delete(Device).where(Device.user_id == user_id, Device.secret_hash.not_in(latest)))
