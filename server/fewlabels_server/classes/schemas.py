from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AliasPath, Field, computed_field, model_validator

from fewlabels_core.classes.explanations import MAX_DESCRIPTION, MAX_EXAMPLES
from fewlabels_core.projects.classes import MAX_CLASSES
from fewlabels_server.access.request_limits import MAX_JSON_BYTES
from fewlabels_server.schemas import Body, View

Verbatim = Annotated[
    bool,
    Field(description="Allows class names that look alike, such as `Aa` beside `AA`. Else they get 409."),
]


class ClassChanges(Body):
    name: str | None = None
    parent_id: str | None = Field(None, description="The class that it lies below. Null moves it to the top.")
    description: str | None = Field(
        None,
        max_length=MAX_JSON_BYTES,
        description=f"Annotators see it, with the examples. Only a merge takes it past {MAX_DESCRIPTION:,} "
        "characters.",
    )
    example_ids: list[str] | None = Field(
        None,
        max_length=1000,
        description=f"The project's images, with no other label. Only a merge exceeds {MAX_EXAMPLES}.",
    )
    must_not_miss: bool | None = Field(None, description="Certificates then bound how many of it are missed.")
    verbatim: Verbatim = False


class NewClass(ClassChanges):
    name: str


class ClassNames(Body):
    names: list[str] | None = Field(None, max_length=MAX_CLASSES)
    paths: list[str] | None = Field(
        None,
        max_length=MAX_CLASSES,
        description="In place of `names`: such as `animal > bird > sparrow` or `animal/bird/sparrow`.",
    )
    verbatim: Verbatim = False

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if (self.names is None) == (self.paths is None):
            raise ValueError("give either names or paths")
        return self


class Merge(Body):
    into: str = Field(description="The id of the class that stays.")


class ClassView(View):
    id: str
    name: str
    parent_id: str | None
    key: str | None = Field(description="The digit or letter that answers with it on the pages. It stays.")
    description: str
    example_ids: list[str] = Field(description="Without those that have another label by now.")
    must_not_miss: bool


class ClassChangeView(View):
    id: str
    class_id: str
    name: str = Field(validation_alias=AliasPath("retired", "name"))
    into_id: str | None
    into_name: str | None = Field(None, validation_alias=AliasPath("into", "name"))
    labels: int | None = Field(validation_alias="label_count", description="Those it had, if that is known.")
    created_at: datetime | None = Field(description="Null if it is not known.")
    undone_at: datetime | None
    undoing: bool = Field(description="True while its labels are on their way back.")
    restored: int = Field(validation_alias="restored_count", description="The labels that came back.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kind(self) -> Literal["merge", "delete"]:
        return "merge" if self.into_id else "delete"
