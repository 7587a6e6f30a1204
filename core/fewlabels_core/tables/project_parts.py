"""A project's state, by its owner: one row in each table. Counts are stored, so no request counts a pool."""

from typing import Any, Final, Literal

from sqlalchemy import JSON, ColumnElement, String, false, func, text, true
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from fewlabels_core.tables.base import Base, Count, ProjectId
from fewlabels_core.tables.models import TrainedNetwork

Task = Literal["single-label", "multi-label"]
SINGLE_LABEL: Final = "single-label"
MULTI_LABEL: Final = "multi-label"
Media = Literal["image", "text"]
IMAGE: Final = "image"
TEXT: Final = "text"


class ProjectPart(Base):
    __abstract__ = True

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)


class ProjectPool(ProjectPart):
    __tablename__ = "project_pools"

    # What its items are. It never changes.
    media: Mapped[Media] = mapped_column(String, default=IMAGE, server_default=IMAGE)
    # With the removed ones.
    image_count: Mapped[Count]
    removed_count: Mapped[Count]
    removal_revision: Mapped[Count]
    # Counts the uploads that gave a known image another path.
    path_revision: Mapped[Count] = mapped_column(server_default="0")
    # Images of the pool whose file is missing, and those with no file that the encoder has not seen.
    missing_count: Mapped[Count]
    unembeddable_count: Mapped[Count]
    # While the user's own vectors are in use: the images with a lower number have one.
    vector_count: Mapped[int | None]
    has_reserve: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Images whose key is in the reserve's range.
    reporting_count: Mapped[Count]
    # Each time that it grew after new spot checks: its `image_count` before, and how many were answered.
    earlier_sizes: Mapped[list[list[int]]] = mapped_column(JSON, default=list, server_default="[]")
    streamed_count: Mapped[Count]
    field_names: Mapped[list[str]] = mapped_column(default=list)
    # Which images belong together, if any do.
    grouping: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # Changes that can move an image to another group, and how many of them the groups have seen.
    grouping_revision: Mapped[Count]
    grouped_revision: Mapped[Count]
    group_count: Mapped[Count]
    grouped_count: Mapped[Count]

    @property
    def size(self) -> int:
        return self.image_count - self.removed_count

    @hybrid_property
    def embeddable_count(self) -> int:
        return (self.vector_count or self.image_count) - self.unembeddable_count

    @embeddable_count.inplace.expression
    @classmethod
    def _embeddable_count(cls) -> ColumnElement[int]:
        return func.coalesce(cls.vector_count, cls.image_count) - cls.unembeddable_count

    @property
    def without_vector(self) -> range:
        """The numbers of the images that came after the vectors in use."""
        return range(self.vector_count or self.image_count, self.image_count)

    @property
    def is_regrouping(self) -> bool:
        return self.grouped_revision < self.grouping_revision


class ProjectLabels(ProjectPart):
    """All that an answer changes, so that it writes this part alone; and how the team is checked."""

    __tablename__ = "project_labels"

    task: Mapped[Task] = mapped_column(String, default=SINGLE_LABEL, server_default=SINGLE_LABEL)
    # If it was single-label once: "none of these" at that time, as a multi-hot,
    converted_classes: Mapped[str] = mapped_column(default="", server_default=text("''"))
    # and whether an answer from then says that the other classes do not apply.
    were_exclusive: Mapped[bool] = mapped_column(default=True, server_default=true())
    # The number of the last label event.
    label_revision: Mapped[Count]
    labeled_count: Mapped[Count]
    none_count: Mapped[Count]
    skipped_count: Mapped[Count]
    # Images that are still open, though some of their classes are known.
    partial_count: Mapped[Count] = mapped_column(server_default="0")
    certified_count: Mapped[Count]
    # Those of `labeled_count` and `none_count` that came from a file or a folder's name.
    imported_count: Mapped[Count] = mapped_column(server_default="0")
    # Images in the reserve's range that have a blind answer.
    reporting_answered_count: Mapped[Count]
    audits_requested: Mapped[Count]
    # Changes to images that several people answered, and how many of them the reliabilities have seen.
    team_revision: Mapped[Count]
    weighed_revision: Mapped[Count]
    overlap_share: Mapped[float] = mapped_column(default=0.0)
    overlap_people: Mapped[int] = mapped_column(default=2)
    gold_share: Mapped[float] = mapped_column(default=0.05)

    @property
    def by_people_count(self) -> int:
        return self.labeled_count + self.none_count - self.imported_count

    @property
    def done_count(self) -> int:
        """The images that need nothing more. A skipped one still does."""
        return self.labeled_count + self.none_count + self.certified_count


class ProjectQueue(ProjectPart):
    """How images are picked, and how far the ranking is. A lease writes this part alone."""

    __tablename__ = "project_queues"

    strategy: Mapped[str] = mapped_column(default="batchbald")
    audit_share: Mapped[float] = mapped_column(default=0.1)
    audit_credit: Mapped[float] = mapped_column(default=0.0)
    comparison_credit: Mapped[float] = mapped_column(default=0.0)
    # The certificate whose sample is drawn and whose audit is undecided.
    certificate_id: Mapped[str | None]
    # The class that the queue looks for, and the numbers of the images most like its uploaded examples.
    class_search: Mapped[dict[str, Any] | None]
    dominant_class_id: Mapped[str | None]
    # Counts the changes, other than labels, that a ranking must see.
    setup_revision: Mapped[Count]
    ranked_setup_revision: Mapped[Count]
    ranked_label_revision: Mapped[Count]
    stream_budget: Mapped[float] = mapped_column(default=0.1)
    stream_gate: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class ProjectModel(ProjectPart):
    """The model in use, and the embeddings that it rests on. A promotion changes them together."""

    __tablename__ = "project_models"

    # What of each picture the model sees and through which encoders, where that is not the usual.
    framing: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # The encoders that it is moving to, while the embeddings in use still serve.
    next_encoders: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    # The latest upload of the user's own vectors: its `key`, its file's `name`, its `images` and `width`.
    vectors: Mapped[dict[str, Any] | None]
    text_search: Mapped[bool] = mapped_column(default=False)
    # The setting that the embeddings were made under, and the exact version that it named.
    encoder: Mapped[str | None]
    encoder_version: Mapped[str | None]
    # The trained network that adds its view, if any.
    network_id: Mapped[str | None]
    network: Mapped[TrainedNetwork | None] = relationship(
        primaryjoin="foreign(ProjectModel.network_id) == TrainedNetwork.id", viewonly=True
    )
    # With the removed images.
    embedded_count: Mapped[Count]
    snapshot_id: Mapped[str | None]
    method: Mapped[str] = mapped_column(default="head")
    model_version: Mapped[int | None]
    # The version that the last promotion replaced, and the one whose comparison is undecided.
    previous_version: Mapped[int | None]
    candidate_version: Mapped[int | None]
    # The project whose model it began from, and what was taken over once a worker has done that.
    warm_start: Mapped[dict[str, Any] | None]
    evaluation: Mapped[dict[str, Any] | None]
    curve: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class ProjectTraining(ProjectPart):
    __tablename__ = "project_training"

    # The changes to an image that keep its label true, where they are not the usual ones.
    invariances: Mapped[dict[str, Any]] = mapped_column(default=dict)
    auto_train: Mapped[bool] = mapped_column(default=True)
    auto_train_minutes: Mapped[float] = mapped_column(default=5.0)
    auto_train_runs: Mapped[Count]
    auto_train_seconds: Mapped[float] = mapped_column(default=0.0)
    # `labeled_count` when slow training was last started.
    trained_label_count: Mapped[Count]
