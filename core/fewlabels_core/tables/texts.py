from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, ImageId, ProjectId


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
