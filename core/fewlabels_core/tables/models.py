from typing import Any, Literal

from sqlalchemy import JSON, Index, String
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ClassId, CreatedAt, Id, ImageId, ProjectId
from fewlabels_core.tables.labels import Abstention

ComparisonState = Literal["undecided", "better", "not-better", "closed"]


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


class TrainedNetwork(Base):
    """What the slow loop made, which serves as an encoder. Its weights are immutable; it has its job's id."""

    __tablename__ = "networks"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    method: Mapped[str]
    blueprint: Mapped[dict[str, Any]]
    # How it was trained, and its losses on the way.
    recipe: Mapped[dict[str, Any]]
    losses: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    label_count: Mapped[int]
    created_at: Mapped[CreatedAt]


class ModelVersion(Base):
    """A head on an encoder's features. Its labels are the log up to `label_revision`.

    Immutable, but for being kept or having its weights pruned.
    """

    __tablename__ = "model_versions"
    __table_args__ = (Index(None, "project_id", "weights_key"), Index(None, "project_id", "kept", "number"))

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    method: Mapped[str]
    recipe: Mapped[dict[str, Any]]
    seed: Mapped[int]
    # Its outputs are the project's first classes by position, without those merged or deleted by then.
    class_count: Mapped[int]
    retired_positions: Mapped[list[int]] = mapped_column(JSON, default=list, server_default="[]")
    label_revision: Mapped[int]
    label_count: Mapped[int]
    snapshot_id: Mapped[str]
    # None for the installation's encoder.
    network_id: Mapped[str | None]
    # Also None if it was pretrained before there was a label, and so has no head.
    weights_key: Mapped[str | None]
    # Trained, exported or replaced by a promotion, and so pruned late.
    kept: Mapped[bool]
    # If kept: its class id for the first audit images, by image number, so that later audits score it too.
    # Null stands for "none of these", and a list holds several labels.
    audit_predictions: Mapped[dict[str, Any] | None]
    created_at: Mapped[CreatedAt]


class Comparison(Base):
    """A candidate against the model that was in use, on images about which the two disagree."""

    __tablename__ = "comparisons"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    candidate_version: Mapped[int] = mapped_column(primary_key=True)
    # The samples, fixed before any of their labels was looked at.
    plan: Mapped[dict[str, Any]]
    state: Mapped[ComparisonState] = mapped_column(String, default="undecided")
    reason: Mapped[str]
    answered: Mapped[int]
    wins: Mapped[int]
    losses: Mapped[int]


class ComparisonImage(Base):
    """The images that the undecided comparison needs next."""

    __tablename__ = "comparison_images"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)


class QueueEntry(Base):
    """The top of the latest ranking."""

    __tablename__ = "queue_entries"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    score: Mapped[float]
    picked_by: Mapped[str]
    class_id: Mapped[ClassId | None]
    confidence: Mapped[float | None]
    # In a multi-label project: all that it suggests, as a multi-hot. The class is then the likeliest of them.
    suggested_set: Mapped[str | None]
    # What the model says in place of a class.
    abstention: Mapped[Abstention | None] = mapped_column(String)
