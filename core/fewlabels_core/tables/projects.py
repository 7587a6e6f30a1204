from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint, false, text
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ProjectId, now
from fewlabels_core.tables.models import ModelVersion, TrainedNetwork


class LabelClass(Base):
    __tablename__ = "classes"
    __table_args__ = (UniqueConstraint("project_id", "position"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    position: Mapped[int]
    name: Mapped[str]
    label_count: Mapped[Count]
    description: Mapped[str] = mapped_column(default="", server_default=text("''"))
    example_ids: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    must_not_miss: Mapped[bool] = mapped_column(default=False, server_default=false())
    # It has that mark only from a class that was merged into it.
    marked_by_merge: Mapped[bool] = mapped_column(default=False, server_default=false())
    # A tombstone. `merged_into_id` never names another one.
    retired: Mapped[bool] = mapped_column(default=False, server_default=false())
    merged_into_id: Mapped[str | None]
    # For each time that it was deleted and came back: the last label event before, and the last meanwhile.
    absences: Mapped[list[list[int]] | None] = mapped_column(JSON(none_as_null=True))

    @property
    def stands_for(self) -> str | None:
        return self.merged_into_id if self.retired else self.id


class ClassChange(Base):
    """A merge or a deletion. Each tombstone has one that is not undone."""

    __tablename__ = "class_changes"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    class_id: Mapped[ClassId]
    # None for a deletion.
    into_id: Mapped[ClassId | None]
    retired: Mapped[LabelClass] = relationship(foreign_keys="ClassChange.class_id", viewonly=True)
    into: Mapped[LabelClass | None] = relationship(foreign_keys="ClassChange.into_id", viewonly=True)
    # The last label event that is known to have come before it.
    after_event: Mapped[int]
    # The rulings whose images stopped being gold questions, and the search for the class.
    gold_events: Mapped[list[int]] = mapped_column(JSON, default=list)
    sought: Mapped[dict[str, Any] | None]
    # Both None if it is older than this table.
    label_count: Mapped[int | None]
    created_at: Mapped[datetime | None] = mapped_column(default=now)

    undone_at: Mapped[datetime | None]
    # Labels have yet to come back: those from the events after `recounted_through`.
    undoing: Mapped[bool] = mapped_column(default=False)
    recounted_through: Mapped[Count]
    restored_count: Mapped[Count]


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Id]
    name: Mapped[str]
    # What `fewlabels up` loaded, so that starting it again continues this project.
    source: Mapped[str | None] = mapped_column(unique=True)
    # Percent-encoded. Its images are read where they lie.
    linked_folder: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    # Nobody can see it any more, and its rows and files are on their way out.
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())
    all_classes: Mapped[list[LabelClass]] = relationship(order_by=LabelClass.position)

    strategy: Mapped[str] = mapped_column(default="batchbald")
    method: Mapped[str] = mapped_column(default="head")
    audit_share: Mapped[float] = mapped_column(default=0.1)
    annotators_add_classes: Mapped[bool] = mapped_column(default=False)
    text_search: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The changes to an image that keep its label true, where they are not the usual ones.
    invariances: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")

    # What of each picture the model sees, and which images belong together, where that is not the usual.
    framing: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    grouping: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # Changes that can move an image to another group, and how many of them the groups have seen.
    grouping_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    grouped_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    group_count: Mapped[int] = mapped_column(default=0, server_default="0")
    grouped_count: Mapped[int] = mapped_column(default=0, server_default="0")
    field_names: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # The class that the queue looks for, and the numbers of the images most like its uploaded examples.
    sought: Mapped[dict[str, Any] | None]
    dominant_class_id: Mapped[str | None]
    # The project whose model it began from, and what was taken over once a worker has done that.
    inheritance: Mapped[dict[str, Any] | None]
    stream_budget: Mapped[float] = mapped_column(default=0.1, server_default="0.1")
    streamed_count: Mapped[int] = mapped_column(default=0, server_default="0")
    stream_gate: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    guidelines: Mapped[str] = mapped_column(default="", server_default=text("''"))

    overlap_share: Mapped[float] = mapped_column(default=0.0, server_default="0")
    overlap_people: Mapped[int] = mapped_column(default=2, server_default="2")
    gold_share: Mapped[float] = mapped_column(default=0.05, server_default="0.05")
    # Changes to images that several people answered, and how many of them the reliabilities have seen.
    team_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    weighed_revision: Mapped[int] = mapped_column(default=0, server_default="0")

    auto_train: Mapped[bool] = mapped_column(default=True)
    auto_train_minutes: Mapped[float] = mapped_column(default=5.0, server_default="5")
    auto_train_runs: Mapped[int] = mapped_column(default=0, server_default="0")
    auto_train_seconds: Mapped[float] = mapped_column(default=0.0, server_default="0")
    # `labeled_count` when slow training was last started.
    trained_label_count: Mapped[int] = mapped_column(default=0, server_default="0")

    # Kept as counters, so that no request has to count a pool.
    # The first two include removed images.
    image_count: Mapped[Count]
    embedded_count: Mapped[Count]
    labeled_count: Mapped[Count]
    none_count: Mapped[Count]
    skipped_count: Mapped[Count]
    certified_count: Mapped[int] = mapped_column(default=0, server_default="0")
    removed_count: Mapped[int] = mapped_column(default=0, server_default="0")
    # Images of the pool whose file is missing, and those with no file that the encoder has not seen.
    missing_count: Mapped[int] = mapped_column(default=0, server_default="0")
    unembeddable_count: Mapped[int] = mapped_column(default=0, server_default="0")
    # Images whose key is in the reporting half of the reserve, and those of them that are not open.
    reporting_count: Mapped[Count]
    reporting_answered_count: Mapped[Count]

    audit_credit: Mapped[float] = mapped_column(default=0.0)
    audits_requested: Mapped[Count]
    comparison_credit: Mapped[float] = mapped_column(default=0.0, server_default="0")

    # The setting that the embeddings were made under, and the exact version that it named.
    encoder: Mapped[str | None]
    encoder_version: Mapped[str | None]
    snapshot_id: Mapped[str | None]
    model_version: Mapped[int | None]
    # The trained network that stands in for the encoder, if any.
    network_id: Mapped[str | None]
    network: Mapped[TrainedNetwork | None] = relationship(
        primaryjoin="foreign(Project.network_id) == TrainedNetwork.id", viewonly=True
    )
    # The version that the last promotion replaced, and the one whose comparison is undecided.
    previous_version: Mapped[int | None]
    candidate_version: Mapped[int | None]
    # The certificate whose sample is drawn and whose audit is undecided.
    certificate_id: Mapped[str | None]

    # The number of the last label event, and a count of the other changes that a ranking must see.
    label_revision: Mapped[Count]
    setup_revision: Mapped[Count]
    ranked_label_revision: Mapped[Count]
    ranked_setup_revision: Mapped[Count]
    removal_revision: Mapped[int] = mapped_column(default=0, server_default="0")

    evaluation: Mapped[dict[str, Any] | None]
    curve: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    @property
    def classes(self) -> list[LabelClass]:
        return [named for named in self.all_classes if not named.retired]

    @property
    def pool_size(self) -> int:
        return self.image_count - self.removed_count

    @hybrid_property
    def embeddable_count(self) -> int:
        return self.image_count - self.unembeddable_count

    @property
    def is_regrouping(self) -> bool:
        return self.grouped_revision < self.grouping_revision

    @property
    def open_count(self) -> int:
        answered = self.labeled_count + self.none_count + self.skipped_count
        return self.pool_size - answered - self.certified_count

    def outputs_of(self, version: ModelVersion) -> list[LabelClass]:
        retired = set(version.retired_positions)
        return [named for named in self.all_classes if named.position not in retired][: version.class_count]
