from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import JSON, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from fewlabels_core.tables.base import Base, ClassId, Count, CreatedAt, Id, ProjectId, now
from fewlabels_core.tables.models import ModelVersion
from fewlabels_core.tables.project_parts import (
    MULTI_LABEL,
    TEXT,
    ProjectLabels,
    ProjectModel,
    ProjectPool,
    ProjectQueue,
    ProjectTraining,
)


class LabelClass(Base):
    __tablename__ = "classes"
    __table_args__ = (UniqueConstraint("project_id", "position"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    position: Mapped[int]
    name: Mapped[str]
    # As it was set. `Taxonomy` follows it through tombstones.
    parent_id: Mapped[str | None]
    # The digit or letter that answers with it. A tombstone keeps its own until another class needs it.
    key: Mapped[str | None]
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
    class_search: Mapped[dict[str, Any] | None]
    # The examples that its heir got from it.
    added_example_ids: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # Both None if it is older than this table.
    label_count: Mapped[int | None]
    created_at: Mapped[datetime | None] = mapped_column(default=now)

    undone_at: Mapped[datetime | None]
    # Labels have yet to come back: those from the events after `recounted_through`.
    undoing: Mapped[bool] = mapped_column(default=False)
    recounted_through: Mapped[Count]
    restored_count: Mapped[Count]


# Loaded with the project, for workers to read after the session. PostgreSQL plans outer joins sooner.
_part = partial(relationship, lazy="joined", cascade="all")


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
    annotators_add_classes: Mapped[bool] = mapped_column(default=False)
    guidelines: Mapped[str] = mapped_column(default="", server_default=text("''"))

    pool: Mapped[ProjectPool] = _part()
    labels: Mapped[ProjectLabels] = _part()
    queue: Mapped[ProjectQueue] = _part()
    model: Mapped[ProjectModel] = _part()
    training: Mapped[ProjectTraining] = _part()

    def owner_of(self, column: str) -> Base:
        rows = self, self.pool, self.labels, self.queue, self.model, self.training
        return next(row for row in rows if column in row.__table__.c)

    @property
    def classes(self) -> list[LabelClass]:
        return [named for named in self.all_classes if not named.retired]

    @property
    def is_multi_label(self) -> bool:
        return self.labels.task == MULTI_LABEL

    @property
    def is_text(self) -> bool:
        return self.pool.media == TEXT

    @property
    def understands_words(self) -> bool:
        """Whether it can be searched by meaning, and suggest from the class names."""
        return self.is_text or self.model.text_search

    @property
    def open_count(self) -> int:
        answered = self.labels.labeled_count + self.labels.none_count + self.labels.skipped_count
        return self.pool.size - answered - self.labels.certified_count

    def outputs_of(self, version: ModelVersion) -> list[LabelClass]:
        retired = set(version.retired_positions)
        return [named for named in self.all_classes if named.position not in retired][: version.class_count]
