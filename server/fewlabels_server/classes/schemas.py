from pydantic import Field

from fewlabels_server.schemas import Body, View

MAX_EXAMPLES = 8


class ClassChanges(Body):
    name: str | None = None
    description: str | None = Field(
        None, max_length=2000, description="Annotators see it, with the examples."
    )
    example_ids: list[str] | None = Field(None, max_length=MAX_EXAMPLES, description="Images of the project.")
    must_not_miss: bool | None = Field(None, description="Certificates then bound how many of it are missed.")


class NewClass(ClassChanges):
    name: str


class Merge(Body):
    into: str = Field(description="The id of the class that stays.")


class ClassView(View):
    id: str
    name: str
    description: str
    example_ids: list[str]
    must_not_miss: bool
