from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, ForeignKey, String, false
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ImageId, ProjectId, UserId

Scope = Literal["machine-labels", "pool"]
CertificateState = Literal[
    "preparing",
    "auditing",
    "granting",
    "certified",
    "cancelled",
    "revoked",
    # These three are for certificates without a ledger.
    "suspended",
    "qualified",
    "failed",
]


class Certificate(Base):
    """A bound on the errors among machine labels. Its files hold the labels, which never enter the log."""

    __tablename__ = "certificates"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    user_id: Mapped[UserId | None]
    state: Mapped[CertificateState] = mapped_column(String, default="preparing")
    reason: Mapped[str | None]
    error_rate: Mapped[float]
    confidence: Mapped[float]
    scope: Mapped[Scope] = mapped_column(String, server_default="machine-labels")
    standing: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Of the tree of classes, from 1 at the top. None is the deepest.
    level: Mapped[int | None]
    missed_share: Mapped[float]
    watched_class_ids: Mapped[list[str]]
    # Unless it is standing, it is for the images with a lower number.
    image_count: Mapped[int] = mapped_column(server_default="0")
    # It commits to no more labels.
    stopped: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Set if it has no ledger, and so holds only as a whole: the most of its checks that may disagree.
    tolerated_errors: Mapped[int | None]

    # Each takes a part of the project's risk. Then the last one's number, and the sum of those parts.
    sweeps: Mapped[list[dict[str, Any]]] = mapped_column(
        JSON(none_as_null=True), default=list, server_default="[]"
    )
    try_number: Mapped[int | None]
    risk: Mapped[float | None]
    # The last one that committed to labels.
    model_version: Mapped[int | None]
    forecast: Mapped[dict[str, Any] | None]
    # Name its files: the ledger, the machine labels, and those that the images' own marks agree with.
    cover_id: Mapped[str | None]
    granted_id: Mapped[str | None]
    marked_id: Mapped[str | None]

    verdict: Mapped[dict[str, Any] | None]
    # The end of the log when its checks last changed.
    label_revision: Mapped[Count]
    # The project's answers when the forecast was made.
    label_count: Mapped[Count]
    # No draw before this one awaits an answer.
    first_open: Mapped[Count]
    created_at: Mapped[CreatedAt]
    ended_at: Mapped[datetime | None]


class CertificateDraw(Base):
    """A check, with the label that was committed before its coin was tossed."""

    __tablename__ = "certificate_draws"

    certificate_id: Mapped[str] = mapped_column(ForeignKey("certificates.id"), primary_key=True)
    # Its place in the ledger.
    position: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    # One of the two.
    class_id: Mapped[ClassId | None]
    multi_hot: Mapped[str | None]
    # None in a uniform sample.
    chance: Mapped[float | None]
