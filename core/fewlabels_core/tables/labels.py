from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ImageId, ProjectId, UserId

AnswerKind = Literal["class", "none", "skip", "retract"]
LabelSource = Literal["person", "import", "model"]


class LabelImport(Base):
    """One label file. Its batches name it, so that it can be undone as a whole."""

    __tablename__ = "label_imports"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    name: Mapped[str]
    # Its events all have higher numbers.
    after_event: Mapped[int]
    # The classes that it added.
    class_ids: Mapped[list[str]]
    label_count: Mapped[Count]
    created_at: Mapped[CreatedAt]
    undone_at: Mapped[datetime | None]


class LabelBatch(Base):
    """The events of one request or one step of an import."""

    __tablename__ = "label_batches"
    __table_args__ = (UniqueConstraint("project_id", "user_id", "idempotency_key"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    user_id: Mapped[UserId | None]
    source: Mapped[LabelSource] = mapped_column(String)
    idempotency_key: Mapped[str | None]
    body_hash: Mapped[str | None]
    import_id: Mapped[str | None]


class Offer:
    """How an image came to be in front of a person."""

    picked_by: Mapped[str | None]
    suggested_class_id: Mapped[ClassId | None]
    model_version: Mapped[int | None]


class LabelEvent(Offer, Base):
    """The append-only log. No row is ever changed or deleted."""

    __tablename__ = "label_events"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    user_id: Mapped[UserId | None]
    batch_id: Mapped[str] = mapped_column(ForeignKey("label_batches.id"))
    kind: Mapped[AnswerKind] = mapped_column(String)
    class_id: Mapped[ClassId | None]
    source: Mapped[LabelSource] = mapped_column(String)
    # The number of the event that a retraction takes back.
    retracts: Mapped[int | None]
    created_at: Mapped[CreatedAt]


class Label(Base):
    """What the log comes to for one image."""

    __tablename__ = "labels"
    __table_args__ = (Index(None, "project_id", "kind", "event_number"),)

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    event_number: Mapped[int]
    kind: Mapped[AnswerKind] = mapped_column(String)
    class_id: Mapped[ClassId | None]
    source: Mapped[LabelSource] = mapped_column(String)


class Lease(Offer, Base):
    __tablename__ = "leases"

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    expires_at: Mapped[datetime]
