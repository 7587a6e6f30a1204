from datetime import datetime
from typing import Annotated

from pydantic import Field

from fewlabels_core.catalog import STRATEGIES
from fewlabels_server.schemas import Body, View, one_of

Strategy = Annotated[str, *one_of(STRATEGIES)]


class ProjectChanges(Body):
    name: str | None = None
    strategy: Strategy | None = None
    audit_share: float | None = Field(
        None, ge=0, le=1, description="The part of the queue that comes from the reserve."
    )
    auto_train: bool | None = Field(
        None, description="Whether slow training may start by itself. The head is refitted either way."
    )
    annotators_add_classes: bool | None = None


class NewProject(ProjectChanges):
    name: str
    classes: list[str] = Field(default_factory=list)


class ClassName(Body):
    name: str


class ClassView(View):
    id: str
    name: str


class ProjectView(View):
    id: str
    name: str
    classes: list[ClassView]
    strategy: str
    method: str = Field(description="How the model in use is fitted. A promoted `train` job changes it.")
    audit_share: float
    auto_train: bool
    annotators_add_classes: bool
    images: int = Field(validation_alias="image_count")
    labeled: int = Field(validation_alias="labeled_count")
    created_at: datetime


class NewMember(Body):
    """Takes no options."""


class StrategyView(View):
    name: str
    description: str


class FolderView(View):
    name: str
