from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ImageId, ProjectId, UserId

CertificateState = Literal[
    "preparing", "auditing", "qualified", "granting", "certified", "failed", "cancelled", "revoked"
]


class Certificate(Base):
    """A try at certifying machine labels. Its files hold the labels, which never enter the log."""

    __tablename__ = "certificates"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    user_id: Mapped[UserId | None]
    state: Mapped[CertificateState] = mapped_column(String, default="preparing")
    reason: Mapped[str | None]
    error_rate: Mapped[float]
    confidence: Mapped[float]
    missed_share: Mapped[float]
    watched_class_ids: Mapped[list[str]]

    # Set when the sample is drawn. The risk is spent from then on, however the try ends.
    try_number: Mapped[int | None]
    risk: Mapped[float | None]
    model_version: Mapped[int | None]
    forecast: Mapped[dict[str, Any] | None]
    # Name its files: the frozen predictions with the sample, and the machine labels.
    cover_id: Mapped[str | None]
    granted_id: Mapped[str | None]

    verdict: Mapped[dict[str, Any] | None]
    # The last label event that the verdict has seen, and the project's labels then.
    label_revision: Mapped[Count]
    label_count: Mapped[Count]
    # How many of its draws are in the queue.
    offered: Mapped[Count]
    created_at: Mapped[CreatedAt]
    ended_at: Mapped[datetime | None]


class CertificateDraw(Base):
    """The images to audit, in the order drawn, with what the frozen model says."""

    __tablename__ = "certificate_draws"

    certificate_id: Mapped[str] = mapped_column(ForeignKey("certificates.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    class_id: Mapped[ClassId]
