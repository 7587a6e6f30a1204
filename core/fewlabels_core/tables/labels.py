from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, String, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ImageId, ProjectId, UserId

AnswerKind = Literal["class", "none", "skip", "retract"]
# A partial answer speaks of some classes alone, and leaves its image open.
LabelKind = Literal["class", "none", "skip", "partial"]
# A recount is no answer. It marks the moment at which the same answers came to another label.
EventKind = Literal[LabelKind, "retract", "recount"]
# Votes are weighed against each other, and a ruling outweighs them all.
Force = Literal["vote", "ruling"]
# The outcomes of a prediction with which no class is suggested.
Abstention = Literal["none", "unsure"]
LabelSource = Literal["person", "import", "model", "system"]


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
    # In a multi-label project: all that was suggested, as a multi-hot.
    suggested_set: Mapped[str | None]
    # What the model said in place of a class.
    abstention: Mapped[Abstention | None] = mapped_column(String)
    model_version: Mapped[int | None]


class LabelEvent(Offer, Base):
    """The append-only log. No row is ever changed or deleted."""

    __tablename__ = "label_events"
    __table_args__ = (Index(None, "project_id", "user_id", "number"),)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    user_id: Mapped[UserId | None]
    batch_id: Mapped[str] = mapped_column(ForeignKey("label_batches.id"), index=True)
    kind: Mapped[EventKind] = mapped_column(String)
    class_id: Mapped[ClassId | None]
    # In its place in a multi-label project: 1, 0 or ? for each class, by position.
    multi_hot: Mapped[str | None]
    source: Mapped[LabelSource] = mapped_column(String)
    # The number of the event that a retraction takes back.
    retracts: Mapped[int | None]
    # A decision without one, such as an imported label, replaces all before it and yields to any after it.
    force: Mapped[Force | None] = mapped_column(String)
    # How many people were to answer, if the image was in the overlap.
    people_asked: Mapped[int | None]
    created_at: Mapped[CreatedAt]


def _among(name: str, condition: str) -> Index:
    where = text(condition)
    return Index(
        f"ix_labels_{name}", "project_id", "event_number", sqlite_where=where, postgresql_where=where
    )


class Label(Base):
    """What the log comes to for one image."""

    __tablename__ = "labels"
    __table_args__ = (
        Index(None, "project_id", "kind", "event_number"),
        _among("awaited", "awaited > 0"),
        _among("disputed", "dissent > 0"),
        _among("checked", "opinions > 1"),
    )

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    event_number: Mapped[int]
    kind: Mapped[LabelKind] = mapped_column(String)
    class_id: Mapped[ClassId | None]
    multi_hot: Mapped[str | None]
    source: Mapped[LabelSource] = mapped_column(String)
    # How many people have decided, and how many are to, while that is more.
    opinions: Mapped[int] = mapped_column(default=1, server_default="1")
    awaited: Mapped[int] = mapped_column(default=0, server_default="0")
    # The votes against the label. A ruling leaves none.
    dissent: Mapped[int] = mapped_column(default=0, server_default="0")


class Lease(Offer, Base):
    __tablename__ = "leases"

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    expires_at: Mapped[datetime]


class LapsedLease(Offer, Base):
    """It keeps the image from nobody, and says how a late answer was asked for."""

    __tablename__ = "lapsed_leases"
    __table_args__ = (Index(None, "project_id", "lapsed_at"),)

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    lapsed_at: Mapped[datetime]
