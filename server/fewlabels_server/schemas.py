"""Shapes that every noun shares."""

from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import Annotated, ClassVar, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from sqlalchemy import Integer, Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.taxonomy import MAX_LEVELS

Item = TypeVar("Item")
Record = TypeVar("Record")


class Body(BaseModel):
    """A request's body: unknown options are refused."""

    # The length limit also makes pydantic refuse text that is not valid Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=4096, allow_inf_nan=False)

    # A path loses its control characters instead, so that one file does not fail its batch.
    cleaned_later: ClassVar[tuple[str, ...]] = ()
    # In place of the usual limit for JSON.
    max_bytes: ClassVar[int | None] = None

    @model_validator(mode="before")
    @classmethod
    def _with_few_unknown(cls, given: object) -> object:
        """Each unknown option makes an error, and the first few are enough."""
        if isinstance(given, dict) and len(given) > (most := len(cls.__pydantic_fields__) + 1):
            return dict(islice(given.items(), most))
        return given

    @field_validator("*")
    @classmethod
    def _without_nul(cls, value: object, about: ValidationInfo) -> object:
        """PostgreSQL cannot store one, and both databases must answer alike."""
        texts = value if isinstance(value, list) else [value]
        if about.field_name not in cls.cleaned_later and any(isinstance(t, str) and "\0" in t for t in texts):
            raise ValueError("it holds a NUL character")
        return value


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


class Fresh(View):
    """An answer that rests on what a worker last made of the whole pool."""

    stale: bool = Field(description="True while a newer one is on its way; ask again for it.")
    notice: str | None = Field(description="Why the worker's last try failed.")


class Changed(View):
    changed: int


def one_of(names: Collection[str]) -> tuple[object, object]:
    """Annotations that limit a string to the names of a catalog."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name!r} is not one of {', '.join(names)}")
        return name

    return AfterValidator(check), WithJsonSchema({"type": "string", "enum": list(names)})


class Page(View, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


class PageRequest(BaseModel):
    cursor: str | None
    limit: int

    def fetch(
        self,
        session: Session,
        query: Select[Record],
        key: InstrumentedAttribute[str] | InstrumentedAttribute[int],
        view: Callable[[Record], Item],
        *,
        newest_first: bool = False,
    ) -> Page[Item]:
        if self.cursor:
            is_number = isinstance(key.type, Integer)
            if is_number and not (self.cursor.isdecimal() and len(self.cursor) < 10):
                raise InvalidInput("cursor: not one that this list gave out")
            last = int(self.cursor) if is_number else self.cursor
            query = query.where(key < last if newest_first else key > last)
        ordered = query.order_by(key.desc() if newest_first else key)
        rows: Sequence[Record] = session.scalars(ordered.limit(self.limit + 1)).all()
        shown = rows[: self.limit]
        next_cursor = str(getattr(shown[-1], key.key)) if len(rows) > self.limit else None
        return Page(items=[view(row) for row in shown], next_cursor=next_cursor)


async def _page_request(
    cursor: Annotated[str | None, Query(description="`next_cursor` of the page before")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> PageRequest:
    return PageRequest(cursor=cursor, limit=limit)


Paging = Annotated[PageRequest, Depends(_page_request)]
Level = Annotated[
    int | None,
    Field(
        ge=1, le=MAX_LEVELS, description="Of the tree of classes, from 1 at the top. Left out: the deepest."
    ),
]
