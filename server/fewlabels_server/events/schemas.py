from datetime import datetime
from typing import Annotated, get_args

from pydantic import AfterValidator, BaseModel, Field

from fewlabels_core.events.feed import IMAGES_AN_EVENT, EventType
from fewlabels_core.tables.labels import LabelKind, LabelSource


def _check_type(beginning: str) -> str:
    if not any(name.startswith(beginning) for name in get_args(EventType)):
        raise ValueError(f"no type of event begins with {beginning!r}")
    return beginning


TypeBeginning = Annotated[str, Field(min_length=1), AfterValidator(_check_type)]


class EventImage(BaseModel):
    """The fields from `answer` on come with the types that begin with `labels.`."""

    id: str
    file_name: str = Field(description="Its first path, as it is now.")
    sha256: str
    answer: LabelKind | None = Field(None, description="Null if it has no label.")
    source: LabelSource | None = None
    class_id: str | None = None
    label: str | None = Field(None, description="Several are joined by `|`.")
    class_ids: list[str] | None = Field(None, description="Only with several labels.")
    unknown_class_ids: list[str] | None = Field(None, description="Those that such a label leaves open.")


class Event(BaseModel):
    """Beyond the first four, it has only the fields that go with its type."""

    id: str = Field(description="Also a cursor, from which the events after it come.")
    type: EventType
    at: datetime
    project_id: str
    images: list[EventImage] | None = Field(None, description=f"At most {IMAGES_AN_EVENT}.")
    class_id: str | None = None
    name: str | None = Field(None, description="The class's.")
    into_id: str | None = Field(None, description="The class that it was merged into.")
    model_version: int | None = None
    certificate_id: str | None = None
    job_id: str | None = None
    job_kind: str | None = None


class Events(BaseModel):
    items: list[Event]
    next_cursor: str = Field(description="Never null. Keep it, and ask with it again later.")
