from typing import Literal

from sqlalchemy import BigInteger, Index, String, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, CreatedAt, Id, ImageId, ProjectId

ImageState = Literal["open", "skipped", "answered", "certified", "removed"]
_CERTIFIED = text("certificate_id IS NOT NULL")


class Image(Base):
    __tablename__ = "images"
    __table_args__ = (
        UniqueConstraint("project_id", "sha256"),
        UniqueConstraint("project_id", "number"),
        Index(None, "project_id", "state", "random_key"),
        Index(None, "project_id", "embedded", "state", "random_key"),
        Index(None, "certificate_id", sqlite_where=_CERTIFIED, postgresql_where=_CERTIFIED),
    )

    id: Mapped[Id]
    project_id: Mapped[ProjectId]
    # Counts from 0 within the project; arrays name an image by it.
    number: Mapped[int]
    sha256: Mapped[str] = mapped_column(index=True)
    # The first of its paths.
    name: Mapped[str]
    media_type: Mapped[str]
    byte_size: Mapped[int] = mapped_column(BigInteger)
    width: Mapped[int]
    height: Mapped[int]
    # Uniform in [0, 1): decides the reserve and the random order.
    random_key: Mapped[float]
    # Follows the resolved label, so that one index finds the next open image.
    state: Mapped[ImageState] = mapped_column(String, default="open")
    # Whose machine label it has while no answer stands.
    certificate_id: Mapped[str | None]
    embedded: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]


class ImagePath(Base):
    __tablename__ = "image_paths"

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
