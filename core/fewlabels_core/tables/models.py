from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, CreatedAt, Id, ImageId, ProjectId


class EmbeddingShard(Base):
    """A file with the embeddings of rows `first_row` onward."""

    __tablename__ = "embedding_shards"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    encoder_version: Mapped[str] = mapped_column(primary_key=True)
    first_row: Mapped[int] = mapped_column(primary_key=True)
    row_count: Mapped[int]
    blob_key: Mapped[str]


class FeatureSnapshot(Base):
    """The centring and neighbour graph of an encoder version's first `row_count` rows. Immutable."""

    __tablename__ = "feature_snapshots"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    encoder_version: Mapped[str]
    row_count: Mapped[int]
    created_at: Mapped[CreatedAt]


class ModelVersion(Base):
    """Immutable, but for its weights being pruned. Its labels are the log up to `label_revision`."""

    __tablename__ = "model_versions"
    __table_args__ = (Index(None, "project_id", "weights_key"),)

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    method: Mapped[str]
    recipe: Mapped[dict[str, Any]]
    seed: Mapped[int]
    # Its outputs are the project's first classes, by position.
    class_count: Mapped[int]
    label_revision: Mapped[int]
    label_count: Mapped[int]
    snapshot_id: Mapped[str]
    weights_key: Mapped[str | None]
    # Made by a train job, and so never pruned.
    kept: Mapped[bool]
    created_at: Mapped[CreatedAt]


class QueueEntry(Base):
    """The top of the latest ranking."""

    __tablename__ = "queue_entries"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId]
    score: Mapped[float]
    picked_by: Mapped[str]
    class_id: Mapped[ClassId | None]
    confidence: Mapped[float | None]
