from typing import Literal

from pydantic import Field

from fewlabels_core.catalog import Outcome
from fewlabels_server.schemas import Body, Page, View

MAX_LEASE = 1000


class LeaseRequest(Body):
    count: int = Field(1, ge=1, le=MAX_LEASE)
    include_skipped: bool = Field(False, description="When nothing else is left, serve skipped images again.")
    take_over: Literal["nobody", "others", "anyone"] = Field(
        "others",
        description="Whose idle leases to take when no image is free. `anyone` includes your own. "
        "A late answer from their holder still counts.",
    )


class Release(Body):
    image_ids: list[str] | None = Field(None, max_length=MAX_LEASE, description="Left out: all of yours.")


class Renewal(Body):
    image_ids: list[str] = Field(max_length=MAX_LEASE)


class Suggestion(View):
    class_id: str
    name: str
    confidence: float


class Frame(View):
    id: str
    name: str
    width: int
    height: int
    text: str | None = Field(default=None, description="In a text project, where `width` and `height` are 0.")


class Known(View):
    """What an image's label says so far."""

    class_ids: list[str]
    absent_class_ids: list[str] = Field(description="Empty in a single-label project.")


class QueueItem(Frame):
    group: list[Frame] = Field(
        description="Empty, or its whole group in the order taken. All are leased, and want a label."
    )
    suggestion: Suggestion | None = Field(description="Only with the outcome `class`.")
    suggested_class_ids: list[str] | None = Field(
        description="In a multi-label project: all that the model suggests. `suggestion` is the likeliest."
    )
    known: Known | None = Field(description="If its label is partial, or is being refined.")
    outcome: Outcome | None = Field(
        description="`none` suggests “none of these”; `unsure` is unlike the pool. Null if no model speaks."
    )
    reason: str = Field(description="Why this image, in a few words.")
    picked_by: str = Field(description="The same as a code, such as `audit`, `coverage` or `unranked`.")
    blind: bool = Field(description="It has no suggestion on purpose: the answer measures the model.")


class RankedItem(QueueItem):
    score: float = Field(description="BALD, in nats; 0 before the first label.")


class Ranking(Page[RankedItem]):
    model_version: int | None


class Leased(View):
    items: list[QueueItem]
    model_version: int | None
    expires_in: float = Field(description="Seconds.")
    idle_in: float = Field(description="Seconds. Renew sooner, or someone with nothing to do may take them.")
    held: int | None = Field(None, description="If no image was free: how many are held, by you too.")


class Renewed(View):
    image_ids: list[str] = Field(description="Those that are still yours.")
    expires_in: float
