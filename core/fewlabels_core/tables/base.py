import secrets
import time
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, DateTime, Dialect, Double, ForeignKey, MetaData, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, mapped_column


def new_id() -> str:
    """An opaque id. The time comes first, so that ids sort by age and indexes grow at one end."""
    return f"{time.time_ns() // 1000:013x}{secrets.token_hex(6)}"


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets the time zone; every stored time is UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


class Base(DeclarativeBase):
    # Named constraints are what lets a later migration change them on SQLite.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcDateTime,
        float: Double,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
    }


Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
CreatedAt = Annotated[datetime, mapped_column(default=now)]
Count = Annotated[int, mapped_column(default=0)]
ProjectId = Annotated[str, mapped_column(ForeignKey("projects.id"))]
ImageId = Annotated[str, mapped_column(ForeignKey("images.id"))]
UserId = Annotated[str, mapped_column(ForeignKey("users.id"))]
ClassId = Annotated[str, mapped_column(ForeignKey("classes.id"))]
