from sqlalchemy.orm import Mapped, mapped_column

from fewlabels_core.tables.base import Base, Count, ImageId, ProjectId, UserId


class Annotator(Base):
    """How far a person's answers count in a project. It outlasts their membership."""

    __tablename__ = "annotators"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    # Their answers up to this event do not count.
    set_aside_through: Mapped[Count]
    # The estimated share of their answers that is right.
    reliability: Mapped[float | None]
    # Their votes on images that others answered too, and on gold questions.
    compared: Mapped[Count]
    agreed: Mapped[Count]
    gold_asked: Mapped[Count]
    gold_right: Mapped[Count]


class GoldImage(Base):
    """An image whose label is ruled, and which is mixed into annotators' queues as a test."""

    __tablename__ = "gold_images"

    image_id: Mapped[ImageId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId] = mapped_column(index=True)
