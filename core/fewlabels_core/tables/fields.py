from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, Count, CreatedAt, Id, ImageId, ProjectId


class FieldImport(Base):
    """One table of fields, or an upload's fields for images that the pool had already."""

    __tablename__ = "field_imports"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    name: Mapped[str]
    # Of its values, to know it when it is sent again.
    digest: Mapped[str]
    field_names: Mapped[list[str]]
    image_count: Mapped[Count]
    created_at: Mapped[CreatedAt]
    undone_at: Mapped[datetime | None]
    # Some values have yet to be put back.
    undoing: Mapped[bool] = mapped_column(default=False)


class ReplacedFields(Base):
    """What undoing an import puts back on one image."""

    __tablename__ = "replaced_fields"

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    # The order in which imports reached the image.
    serial: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[str] = mapped_column(ForeignKey("field_imports.id"), index=True)
    # By field name. Empty text where there was no value.
    before: Mapped[dict[str, Any]]
