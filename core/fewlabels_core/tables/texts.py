from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, CreatedAt, Id, ImageId, ProjectId


class Text(Base):
    """What an item of a text project says. It lies apart from the item's row, which every label rewrites."""

    __tablename__ = "texts"
    __table_args__ = (Index(None, "project_id", "number", unique=True),)

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    # The item's, so that neither a search nor a worker has to join.
    project_id: Mapped[ProjectId]
    number: Mapped[int]
    # As a search compares it. First, so that a search need not read past the content.
    folded: Mapped[str]
    content: Mapped[str]


class TextName(Base):
    """A text's paths in the order in which the user gave them. The pool's own order is a random one."""

    __tablename__ = "text_names"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    # An id, and those sort by age.
    arrival: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    image_id: Mapped[ImageId] = mapped_column(index=True)
    path: Mapped[str]
    # Those that came with it, if the text had come under another name before.
    fields: Mapped[dict[str, Any] | None]


class TextTable(Base):
    """An uploaded table. Its file is kept, so that an export can give it back."""

    __tablename__ = "text_tables"

    id: Mapped[Id]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    name: Mapped[str]
    sha256: Mapped[str]
    blob_key: Mapped[str]
    # How it is read: a `Reading`.
    reading: Mapped[dict[str, Any]]
    # Null until the whole file has been read.
    row_count: Mapped[int | None]
    # Whether an import has gone through all its rows.
    is_loaded: Mapped[bool] = mapped_column(default=False)
    uploaded_at: Mapped[CreatedAt]
