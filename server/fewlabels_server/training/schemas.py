from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from fewlabels_core.training.gains import SpotChecks
from fewlabels_core.training.methods import DEFAULT_MINUTES, FAMILIES, OPERATIONS, Family
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Body, View, one_of

Method = Annotated[str, *one_of(FAMILIES)]
Operation = Annotated[str, *one_of(OPERATIONS)]


class TrainRequest(Body):
    """`GET /methods` says which options a method takes. Those left out are chosen to suit the device."""

    method: Method = "head"
    minutes: float | None = Field(
        None, gt=0, description=f"The time budget; {DEFAULT_MINUTES:g} unless `steps` is given."
    )
    promote: Literal["if-better", "always", "never"] = Field(
        "if-better",
        description="`if-better` puts a network in use unless it adds nothing.",
    )
    seed: int = Field(0, ge=0, lt=2**31)
    steps: int | None = Field(None, ge=1, le=10**9, description="With `minutes`, whichever ends first.")

    backbone: str | None = Field(None, description="One of those that the project's `training` lists.")
    student: str | None = Field(None, description="The backbone that a chain ends in.")
    start_from: int | None = Field(None, ge=1, lt=2**31, description="Go on from this model's network.")
    pretrained: bool | None = Field(None, description="False starts from random weights.")
    image_size: int | None = Field(None, ge=32, le=1024)
    batch_size: int | None = Field(None, ge=2, le=4096)
    learning_rate: float | None = Field(None, gt=0, description="The backbone's.")
    swa: bool | None = Field(None, description="Average the weights over the end of the run.")

    augmentation: Literal["randaugment", "ctaugment", "autoaugment", "augmix", "none"] | None = None
    operations: list[Operation] | None = Field(
        None,
        max_length=20,
        description="The only ones that the strong view may use, if the project allows them.",
    )
    magnitude: float | None = Field(None, gt=0, le=1, description="A factor on their strength.")
    cutout: bool | None = None
    mixup: bool | None = None
    back_translation: bool | None = Field(None, description="For texts: also learn from paraphrases.")

    teacher: Literal["fast-loop", "label-propagation", "none"] | None = Field(
        None, description="Whose surest guesses count as labels. `fast-loop` is the current model."
    )
    unlabeled_weight: float | None = Field(None, ge=0, le=1000, description="Times the method's usual one.")
    threshold: float | None = Field(None, gt=0, le=1, description="How sure a guess must be.")
    offline: bool | None = Field(None, description="Self-training in rounds.")
    mutual_information: bool | None = Field(None, description="Also reward using all classes equally.")
    lora_rank: int | None = Field(None, ge=1, le=256)
    from_projects: list[str] | None = Field(
        None, min_length=1, max_length=100, description="The ids of those whose labels make the episodes."
    )
    domain: str | None = Field(None, description="To adapt to. Left out: the one with the fewest labels.")


class MethodView(View):
    name: str
    family: Family
    usual: bool = Field(description="Whether it is worth a newcomer's time.")
    multi_label: bool = Field(description="Whether a multi-label project can use it.")
    description: str
    options: list[str] = Field(description="Beside `minutes`, `promote` and `seed`.")


class GainView(View):
    model_version: int = Field(description="The first version that had this network.")
    method: str
    created_at: datetime
    in_use: bool
    share: float = Field(description="Its part of the score of the model in use; 0 if it is not in use.")
    earned: bool | None = Field(description="Whether it adds to the model. Null while too few labels tell.")
    labels: int = Field(description="How many the project had when it was last weighed.")
    tested: int = Field(description="Those of them that it did not learn from.")
    errors_with: int = Field(description="How many of these the model gets wrong, each left out in turn.")
    errors_without: int
    spot_checks: SpotChecks | None
    summary: str = Field(description="The same in words.")


class TrainingView(View):
    default_method: str
    backbones: list[str]
    automatic_runs: int
    automatic_seconds: float = Field(description="What training by itself has cost so far.")
    next_at_labels: int | None = Field(description="When it starts next. Null while it is unlikely to pay.")
    why_none: str | None = Field(description="Why `next_at_labels` is null.")
    labels: int = Field(description="What counts toward `next_at_labels`.")
    waits_for: str | None = Field(description="What else must happen before it starts.")
    jobs: list[JobView] = Field(
        description="The trainings and promotions under way, or else the last one if it did not finish."
    )
    gains: list[GainView] = Field(description="What each trained network adds, newest first.")
