from datetime import datetime
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from fewlabels_core.catalog import Outcome
from fewlabels_core.pool.fields import MAX_FIELDS
from fewlabels_server.queue.schemas import Frame, Suggestion
from fewlabels_server.schemas import Body, Fresh, View

Standing = Literal["open", "person", "import", "model", "none", "skipped", "removed", "partial"]
MAX_CHANGED = 10_000


class Filters(Body):
    class_id: str | None = Field(
        None, description="With this class or one below it, from anyone or a certificate."
    )
    unrefined: bool = Field(
        False, description="Only labels that leave some class open, such as one below theirs."
    )
    source: Standing | None = Field(
        None, description="Who gave the class, or why there is none. Removed images appear only if asked for."
    )
    annotator_id: str | None = None
    predicted_class_id: str | None = Field(
        None,
        description="It or one below it. Those predicted as `none` appear only if asked for.",
    )
    outcome: Outcome | None = Field(None, description="That of the prediction.")
    min_confidence: float | None = Field(None, ge=0, le=1)
    max_confidence: float | None = Field(None, ge=0, le=1)
    path: str | None = Field(
        None,
        max_length=1024,
        description="A part of any of the image's paths, whatever the case and the accents. `*` and `?` are "
        "wildcards, unless a path holds the text as it is.",
    )
    words: str | None = Field(
        None,
        max_length=300,
        description='Texts with all these words or "quoted phrases", whatever the case and the accents.',
    )
    field: list[str] = Field([], max_length=MAX_FIELDS, description="NAME=VALUE; may be repeated.")
    captured_from: str | None = Field(
        None, description="A year, month, day or time, on the camera's clock. A time zone is ignored."
    )
    captured_until: str | None = Field(
        None, description="The same. All of it is included: a date's whole day."
    )
    added_from: AwareDatetime | None = Field(None, description="When it was uploaded, with a time zone.")
    added_until: AwareDatetime | None = None
    grouped_with: str | None = Field(None, description="An image's id: it and the rest of its group.")
    missing_file: bool = Field(False, description="Only those indexed in place whose file is gone.")
    audited: bool = Field(False, description="Only the images that the accuracy estimate rests on.")
    set: Literal["duplicates", "outliers", "unlikely", "none-groups"] | None = Field(
        None, description="`unlikely` are the outliers under the latest `flow` that was trained."
    )
    group: int | None = Field(None, ge=0, description="One group of the set; 0 is the largest.")
    similar_to: str | None = Field(None, description="An image's id: the 500 most like it, nearest first.")
    text: str | None = Field(
        None, max_length=300, description="The 500 that fit its meaning best. Images need `text_search`."
    )
    lasso: str | None = Field(
        None, pattern=r"^[01](\.\d+)?(,[01](\.\d+)?){5,}$", description="A polygon on the map: x,y,x,y,x,y…"
    )
    order: Literal["natural", "least-sure", "most-sure"] = Field(
        "natural", description="`natural` is the order of a search or a set, or else of arrival."
    )
    cursor: str = Field(
        "0", pattern=r"^\d{1,9}$", description="How many to pass over, so any page is one request."
    )
    limit: int = Field(100, ge=1, le=1000)

    @property
    def by_capture_time(self) -> bool:
        return bool(self.captured_from or self.captured_until)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if sum(map(bool, (self.set, self.similar_to, self.text))) > 1:
            raise ValueError("set, similar_to and text each order the images; give one of them")
        if self.group is not None and self.set not in ("duplicates", "none-groups"):
            raise ValueError("group needs set=duplicates or set=none-groups")
        if self.lasso and self.lasso.count(",") % 2 == 0:
            raise ValueError("lasso needs an x and a y for each corner")
        return self


class PoolImage(Frame):
    source: Standing
    label: str | None = Field(description="Several are joined by `|`.")
    class_id: str | None = Field(description="Null in a multi-label project.")
    class_ids: list[str]
    unknown_class_ids: list[str] = Field(
        description="In a multi-label project: those that its label leaves open."
    )
    annotator_id: str | None
    certificate_id: str | None = Field(description="For a machine label.")
    confidence: float | None = Field(description="For a machine label.")
    prediction: Suggestion | None = Field(description="Null for an image that is kept for a spot check.")
    outcome: Outcome | None = Field(description="That of `prediction`, which names the likeliest class.")
    predicted_class_ids: list[str] | None = Field(
        description="In a multi-label project: all that are predicted."
    )
    group: int | None


class Group(View):
    group: int
    images: int


class PoolPage(Fresh):
    items: list[PoolImage] = Field(description="A text is cut after 1,000 characters, and then ends in “…”.")
    next_cursor: str | None
    total: int
    groups: list[Group] = Field(description="The largest of the set's groups, if it has any.")
    searched: int | None = Field(description="How many images a search could see so far.")
    undated: int = Field(description="Those that a filter by capture time left out because they have none.")


class PastAnswer(View):
    kind: str
    label: str | None = Field(description="The class as it was given, even if merged or deleted since.")
    absent: str | None = Field(description="The classes that a partial answer denies.")
    source: str
    annotator: str | None
    picked_by: str | None
    created_at: datetime


class ImageDetails(PoolImage):
    paths: list[str]
    sha256: str
    gold: bool
    captured_at: str | None
    added_at: datetime
    fields: dict[str, str]
    grouped: bool
    missing_file: bool
    history: list[PastAnswer]


class PoolMap(Fresh):
    """A sample of the pool, column by column. Classes are indices into `class_ids`, or -1."""

    class_ids: list[str]
    x: list[float]
    y: list[float]
    labels: list[int]
    machine: list[bool]
    predictions: list[int]


class ImageIds(Body):
    image_ids: list[str] = Field(max_length=MAX_CHANGED)
