from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, CreatedAt, ProjectId


class Damage(Base):
    """A project's file of arrays that could not be read. An image without a good file is marked `missing`."""

    __tablename__ = "damaged_files"

    key: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    # None while it waits for its repair. If it cannot be computed again: what follows, and what to do.
    loss: Mapped[str | None]
    found_at: Mapped[CreatedAt]
