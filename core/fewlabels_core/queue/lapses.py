"""Leases that end without their holder's word. A late answer must count as it would have."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, insert
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, given
from fewlabels_core.tables import LapsedLease, Lease, now

# A browser that was offline sends its answers when it is opened again.
_KEPT = timedelta(days=30)
LEASE_FIELDS = (
    "image_id",
    "user_id",
    "project_id",
    "picked_by",
    "suggested_class_id",
    "abstention",
    "model_version",
    "suggested_set",
)
_DROP_OLD = Prepared(
    delete(LapsedLease).where(
        LapsedLease.project_id == given("project"), LapsedLease.lapsed_at < given("since")
    )
)
_ADD = Prepared(insert(LapsedLease))
FORGET_LAPSED = Prepared(delete(LapsedLease).filter_by(image_id=given("image"), user_id=given("user")))


def ending(*leases: ColumnElement[bool]) -> Prepared:
    """Deletes these leases, and gives the rows that `note_lapsed` takes."""
    return Prepared(delete(Lease).where(*leases).returning(*(getattr(Lease, name) for name in LEASE_FIELDS)))


def note_lapsed(session: Session, ended: Sequence[Sequence[Any]]) -> None:
    """They are of one project."""
    moment = now()
    for lease in ended:
        FORGET_LAPSED.write(session, image=lease[0], user=lease[1])
        _ADD.write(session, lapsed_at=moment, **dict(zip(LEASE_FIELDS, lease, strict=True)))
    if ended:
        _DROP_OLD.write(session, project=ended[0][2], since=moment - _KEPT)
