from typing import Literal

from pydantic import Field

from fewlabels_server.schemas import Body, Fresh, View

Order = Literal["ranked", "random", "embedding", "no-worker", "no-encoder"]
Stage = Literal["teach", "check", "finish", "export"]
Action = Literal["upload", "label", "audit", "review", "certify", "export"]


class Status(View):
    images: int
    embedded: int
    done: int = Field(description="Images with a class, “none of these” or a machine label.")
    by_people: int = Field(description="Those of `done` that a person answered here.")
    imported: int = Field(description="Those of `done` that are from a label file or a folder's name.")
    labeled: int = Field(description="Images with a class from a person or an import.")
    none_of_these: int
    skipped: int
    partial: int = Field(description="Those of `remaining` of which some classes are known.")
    machine_labeled: int = Field(description="Images with a class from a certificate.")
    removed: int = Field(description="They are in no other count.")
    remaining: int = Field(
        description="Images with no answer or machine label; skipped ones are not among them."
    )
    certifying: bool = Field(description="A certificate is at work, so an empty lease is not the end.")
    decisions_left: int | None = Field(description="About how many, while a certificate asks for any.")
    missing_files: int = Field(description="Images whose file is gone, damaged or changed.")
    damage: list[str] = Field(description="Other files that are damaged, and what follows from that.")
    groups: int
    grouped: int = Field(description="Images that are in a group.")
    dominant_class_id: str | None = Field(description="A class that most of the pool seems to have.")
    sought_class_id: str | None = Field(description="The class that the queue is looking for.")
    model_version: int | None
    model_stale: bool = Field(description="True until the ranking has accounted for every label.")
    order: Order = Field(description="What decides the order of the queue right now.")
    notice: str | None = Field(description="What people should know about that, if anything.")
    device: str | None


class ClassCount(View):
    id: str
    name: str
    labeled: int = Field(validation_alias="label_count")


class Estimate(View):
    estimate: float
    low: float
    high: float


class Audited(Estimate):
    confidence: float = Field(description="How often such an interval holds the true accuracy, at least.")
    audited: int
    groups: int | None = Field(None, description="How many independent groups those images are.")
    correct: int
    skipped: int = Field(description="They count as wrong for `estimate` and `low`, as right for `high`.")
    corrected: int = Field(
        0,
        description="The model gave either the blind answer or its correction. They count like skips.",
    )
    with_corrections: float | None = Field(
        None,
        description="The score against the corrected labels, which flatters the model. Null without any.",
    )


class Accuracy(Audited):
    """On the rest of this pool. An export also measures new images."""

    newer_images: int = Field(description="The images added last, which the spot checks do not cover yet.")
    baseline: float = Field(description="What always guessing the largest class scores on the same images.")
    baseline_class: str | None
    incomplete: int = Field(
        0,
        description="Spot checks that leave a class open. Of several labels, it counts neither way. A single "
        "label that is too coarse to tell counts like a skip.",
    )


class CurvePoint(Estimate):
    labels: int


class AuditProgress(View):
    reserve: int = Field(description="Images set aside to report accuracy; 0 in a pool under 50.")
    answered: int = Field(description="Those with a blind answer. An imported label is none.")
    requested: int


class Report(View):
    classes: list[ClassCount]
    accuracy: Accuracy | None = Field(description="An image is right if all its classes are, and no others.")
    levels: list[Accuracy] = Field(description="The same for each higher level of a tree, from the top.")
    curve: list[CurvePoint] = Field(description="Models fitted on the first labels, scored on spot checks.")
    audit: AuditProgress


class AuditRequest(Body):
    count: int = Field(ge=0, le=1_000_000, description="Replaces any earlier request; 0 withdraws it.")


class Share(Estimate):
    right: int
    of: int


class ClassQuality(View):
    id: str
    name: str
    precision: Share | None
    recall: Share | None


class Cell(View):
    class_id: str | None = Field(description="The spot check's answer; null for “none of these”.")
    predicted_class_id: str = Field(description="The likeliest class.")
    predicted_none: bool = Field(description="Whether the model said “none of these” instead.")
    images: int


class Trend(View):
    """A head on all the labels against one on their first half, on the same spot checks."""

    verdict: Literal["helps", "flat", "unknown"]
    labels: int
    audited: int
    gain: float
    gain_at_most: float


class Quality(Fresh):
    model_version: int | None
    audited: int
    skipped: int = Field(description="Spot checks that are left out here, for lack of an answer.")
    classes: list[ClassQuality]
    confusion: list[Cell] = Field(description="Empty in a multi-label project.")
    trend: Trend | None


class Part(View):
    value: str | None = Field(description="Null for the images that lack the field.")
    images: int
    labeled: int
    accuracy: Audited | None


class Breakdown(Fresh):
    """The model's accuracy on the spot checks of each site, line or other value of a field."""

    items: list[Part] = Field(description="The 200 largest, in order of their values.")
    next_cursor: None = None


class Shift(View):
    domain: str | None = Field(description="Null for the images that came last, whatever their domain.")
    images: int = Field(description="For the last ones, roughly.")
    far_share: float = Field(description="The part of them that is far from every label. Usually a tenth is.")


class Drift(Fresh):
    items: list[Shift]
    next_cursor: None = None


class Progress(Fresh):
    stage: Stage
    action: Action
    images: int | None = Field(description="About how many the step takes.")
    error_rate: float | None = Field(description="The one that a certificate is advised at.")
    advice: str
    suspects: int = Field(description="Labels in the review queue.")
