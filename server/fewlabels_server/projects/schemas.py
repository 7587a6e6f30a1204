from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, AliasPath, Field, field_validator

from fewlabels_core.catalog import STRATEGIES
from fewlabels_core.errors import InvalidInput
from fewlabels_core.media.stretch import tag_of
from fewlabels_core.pool.fields import field_name
from fewlabels_core.pool.groups.setting import USUAL_GAP_SECONDS, GroupBy, Grouping
from fewlabels_core.projects.encoders import shown
from fewlabels_core.projects.framing import USUAL_INPUT_SIZE, Framing
from fewlabels_core.tables.accounts import MemberRole, ProjectRole
from fewlabels_core.tables.project_parts import IMAGE, Media, Task
from fewlabels_core.training.methods import MAX_MINUTES
from fewlabels_server.classes.schemas import ClassView, Verbatim
from fewlabels_server.schemas import Body, View, one_of
from fewlabels_server.users.schemas import UserView

Strategy = Annotated[str, *one_of(STRATEGIES)]
_NARROWEST = 0.02
_LONGEST_GUIDELINES = 50_000


class Invariances(Body):
    """The changes to an image that keep its label true. Training makes no others."""

    mirror: bool = Field(True, description="False for digits and text.")
    rotation: Literal["none", "slight", "any"] = Field("slight", description="`any` for views from above.")
    colour: bool = Field(True, description="False where colour or brightness tells classes apart.")
    crop: bool = Field(True, description="False where a small detail decides the class.")


class InvariancesView(Invariances, View):
    pass


class FramingOptions(Body):
    """What the encoder sees of each picture. The region's edges are parts of the upright picture's sides."""

    input_size: int = Field(USUAL_INPUT_SIZE, ge=56, le=672, description="Pixels a side, for each tile.")
    tiles: int = Field(1, ge=1, le=8, description="Along each side, overlapping by a quarter.")
    left: float = Field(0, ge=0, le=1)
    top: float = Field(0, ge=0, le=1)
    right: float = Field(1, ge=0, le=1)
    bottom: float = Field(1, ge=0, le=1)

    @classmethod
    def of(cls, framing: Framing) -> Self:
        left, top, right, bottom = framing.region
        return cls(
            input_size=framing.input_size, tiles=framing.tiles, left=left, top=top, right=right, bottom=bottom
        )

    def whole(self) -> Framing:
        if min(self.right - self.left, self.bottom - self.top) < _NARROWEST:
            raise InvalidInput(
                f"framing: the region must be at least {_NARROWEST} of the picture wide and high."
            )
        left, top, right, bottom = (round(edge, 4) for edge in (self.left, self.top, self.right, self.bottom))
        return Framing(self.input_size, (left, top, right, bottom), self.tiles)


class FramingView(FramingOptions, View):
    pass


class GroupingOptions(Body):
    """Which images are asked about at once, and fall into the reserve together."""

    by: GroupBy = Field("none", description="`time` is by folder and capture time.")
    seconds: int = Field(USUAL_GAP_SECONDS, ge=0, le=86_400, description="The longest pause within a burst.")
    field: str | None = Field(None, description="For `field`: the one whose value names the group.")

    def whole(self) -> Grouping:
        if self.by == "field" and self.field is None:
            raise InvalidInput("grouping.field: grouping by a field needs its name.")
        field = field_name(str(self.field)) if self.by == "field" else None
        return Grouping(self.by, self.seconds if self.by == "time" else USUAL_GAP_SECONDS, field)


class GroupingView(GroupingOptions, View):
    pass


class ProjectChanges(Body):
    name: str | None = None
    task: Task | None = Field(
        None, description="A single-label project can become multi-label at any time, and keeps its labels."
    )
    other_classes: Literal["absent", "unknown"] | None = Field(
        None,
        description="With that change: what an earlier label says of the other classes. `absent` by default.",
    )
    strategy: Strategy | None = None
    audit_share: float | None = Field(
        None, ge=0, le=1, description="The part of the queue that comes from the reserve."
    )
    auto_train: bool | None = Field(
        None, description="Whether slow training may start by itself. The head is refitted either way."
    )
    auto_train_minutes: float | None = Field(None, gt=0, le=MAX_MINUTES, description="For each such run.")
    invariances: Invariances | None = Field(None, description="Those left out stay as they are.")
    framing: FramingOptions | None = Field(
        None, description="Those left out stay as they are. A change embeds the pool again."
    )
    encoders: list[str] | None = Field(
        None,
        description="Names from `GET /encoders`, or `vectors`. The project moves to them in the background.",
    )
    grouping: GroupingOptions | None = Field(None, description="A change draws the reserve anew.")
    annotators_add_classes: bool | None = None
    guidelines: str | None = Field(
        None, max_length=_LONGEST_GUIDELINES, description="Markdown, shown to all who label."
    )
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
    stream_budget: float | None = Field(
        None, ge=0, le=1, description="The part of a stream that people label, at most."
    )
    text_search: bool | None = Field(
        None,
        description="Also embeds the pool with SigLIP 2, for search by text and zero-shot suggestions. "
        "A text project always has both.",
    )


class NewProject(ProjectChanges):
    name: str
    media: Media = Field(IMAGE, description="What the pool holds. It cannot be changed later.")
    classes: list[str] = Field(default_factory=list)
    verbatim: Verbatim = False
    start_from_project: str | None = Field(
        None, description="The id of a project whose model this one begins from. Its classes are the default."
    )


def _at(path: str, **options: Any) -> Any:
    return Field(validation_alias=AliasPath(*path.split(".")), **options)


class VectorsView(View):
    name: str = Field(description="Of the file.")
    images: int
    width: int


class ProjectView(View):
    id: str
    name: str
    media: Media = _at("pool.media")
    task: Task = _at("labels.task")
    classes: list[ClassView]
    strategy: str = _at("queue.strategy")
    method: str = Field(
        validation_alias=AliasChoices(AliasPath("model", "network", "method"), AliasPath("model", "method")),
        description="How the model in use was made. A promotion changes it.",
    )
    audit_share: float = _at("queue.audit_share")
    auto_train: bool = _at("training.auto_train")
    auto_train_minutes: float = _at("training.auto_train_minutes")
    invariances: InvariancesView = _at("training.invariances")
    framing: FramingView = _at("model.framing")
    stretch_tag: str = Field(
        validation_alias=AliasPath("model", "framing"),
        description="Changes whenever deep images begin to look otherwise. Empty in most projects.",
    )
    encoders: list[str] = _at("model.framing", description="Those that the model in use reads.")
    next_encoders: list[str] | None = _at("model.next_encoders", description="Those that it is moving to.")
    vectors: VectorsView | None = _at("model.vectors", description="The latest upload of your own.")
    grouping: GroupingView = _at("pool.grouping")
    fields: list[str] = _at("pool.field_names", description="The names of the images' own fields.")
    in_place: bool = _at("linked_folder", description="Whether it reads a folder's own files.")
    annotators_add_classes: bool
    text_search: bool = _at("understands_words")
    guidelines: str
    overlap_share: float = _at("labels.overlap_share")
    overlap_people: int = _at("labels.overlap_people")
    gold_share: float = _at("labels.gold_share")
    stream_budget: float = _at("queue.stream_budget")
    began_from: str | None = _at("model.warm_start.name", default=None, description="A project's name.")
    images: int = _at("pool.size")
    done: int = _at("labels.done_count", description="As in the status.")
    labeled: int = _at("labels.labeled_count")
    created_at: datetime

    @field_validator("framing", mode="before")
    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> FramingView:
        return FramingView(**stored) if "left" in stored else FramingView.of(Framing.of(stored))

    @field_validator("encoders", "next_encoders", mode="before")
    @classmethod
    def _as_chosen(cls, stored: dict[str, Any] | list[str] | None) -> list[str] | None:
        names = Framing.of(stored).encoders if isinstance(stored, dict) else stored
        return None if names is None else shown(names)

    @field_validator("stretch_tag", mode="before")
    @classmethod
    def _of_framing(cls, stored: dict[str, Any]) -> str:
        return tag_of(Framing.of(stored).stretches).lstrip("-")

    @field_validator("in_place", mode="before")
    @classmethod
    def _without_its_path(cls, folder: object) -> bool:
        return bool(folder)


class OwnProjectView(ProjectView):
    your_role: ProjectRole
    has_disputes: bool = Field(description="Whether any await a ruling. False for annotators.")
    guidelines_unread: bool = Field(description="Whether you have yet to read them as they are now.")


class GuidelinesRead(Body):
    guidelines: str = Field(max_length=_LONGEST_GUIDELINES, description="The text that you saw.")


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
