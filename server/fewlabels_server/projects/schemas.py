from datetime import datetime
from typing import Annotated, Literal

from pydantic import AliasChoices, AliasPath, Field

from fewlabels_core.catalog import STRATEGIES
from fewlabels_core.tables.accounts import MemberRole, ProjectRole
from fewlabels_core.training.methods import MAX_MINUTES
from fewlabels_server.classes.schemas import ClassView
from fewlabels_server.schemas import Body, View, one_of
from fewlabels_server.users.schemas import UserView

Strategy = Annotated[str, *one_of(STRATEGIES)]


class Invariances(Body):
    """The changes to an image that keep its label true. Training makes no others."""

    mirror: bool = Field(True, description="False for digits and text.")
    rotation: Literal["none", "slight", "any"] = Field("slight", description="`any` for views from above.")
    colour: bool = Field(True, description="False where colour or brightness tells classes apart.")
    crop: bool = Field(True, description="False where a small detail decides the class.")


class InvariancesView(Invariances, View):
    pass


class ProjectChanges(Body):
    name: str | None = None
    strategy: Strategy | None = None
    audit_share: float | None = Field(
        None, ge=0, le=1, description="The part of the queue that comes from the reserve."
    )
    auto_train: bool | None = Field(
        None, description="Whether slow training may start by itself. The head is refitted either way."
    )
    auto_train_minutes: float | None = Field(None, gt=0, le=MAX_MINUTES, description="For each such run.")
    invariances: Invariances | None = Field(None, description="Those left out stay as they are.")
    annotators_add_classes: bool | None = None
    guidelines: str | None = Field(None, max_length=50_000, description="Markdown, shown to all who label.")
    overlap_share: float | None = Field(
        None, ge=0, le=1, description="The part of the answered images that goes blind to more people."
    )
    overlap_people: int | None = Field(
        None, ge=2, le=9, description="How many answer such an image, at most."
    )
    gold_share: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The part of a queue that is gold questions, while unseen ones are left.",
    )
    text_search: bool | None = Field(
        None, description="Also embeds the pool with SigLIP 2, for search by text and zero-shot suggestions."
    )


class NewProject(ProjectChanges):
    name: str
    classes: list[str] = Field(default_factory=list)


class ProjectView(View):
    id: str
    name: str
    classes: list[ClassView]
    strategy: str
    method: str = Field(
        validation_alias=AliasChoices(AliasPath("network", "method"), "method"),
        description="How the model in use was made. A promotion changes it.",
    )
    audit_share: float
    auto_train: bool
    auto_train_minutes: float
    invariances: InvariancesView
    annotators_add_classes: bool
    text_search: bool
    guidelines: str
    overlap_share: float
    overlap_people: int
    gold_share: float
    images: int = Field(validation_alias="pool_size")
    labeled: int = Field(validation_alias="labeled_count")
    created_at: datetime


class OwnProjectView(ProjectView):
    your_role: ProjectRole


class NewMember(Body):
    role: MemberRole | None = Field(
        None, description="Left out: a member keeps theirs, and a new one annotates."
    )


class MemberView(UserView):
    project_role: MemberRole


class StrategyView(View):
    name: str
    description: str


class FolderView(View):
    name: str
