from datetime import datetime
from typing import Any

from fastapi import UploadFile
from pydantic import AliasPath, ConfigDict, Field

from fewlabels_core.catalog import Outcome
from fewlabels_core.tables.models import ComparisonState
from fewlabels_server.access.request_limits import MAX_TEXTS_BYTES
from fewlabels_server.reports.schemas import Audited
from fewlabels_server.schemas import Body, View


class ComparisonView(View):
    state: ComparisonState = Field(description="`closed` if it ended before the labels had decided.")
    reason: str
    disagreement: float = Field(
        validation_alias=AliasPath("plan", "disagreement"),
        description="The part of the pool on which the two models differ.",
    )
    answered: int = Field(description="Of a random sample of those images.")
    wins: int = Field(description="Those that only this model got right.")
    losses: int


class ModelView(View):
    number: int
    method: str
    labels: int
    in_use: bool
    replaced_last: bool = Field(description="Whether a rollback returns to it.")
    head: dict[str, Any] = Field(description="How the head was fitted.")
    network: dict[str, Any] | None = Field(description="How its network was trained, if it has its own.")
    losses: list[dict[str, float]] = Field(description="The mean of each loss, by `progress`.")
    accuracy: Audited | None = Field(description="On spot checks, which no comparison uses.")
    comparison: ComparisonView | None
    created_at: datetime


class PredictUpload(Body):
    files: list[UploadFile]


class GivenText(Body):
    # One is checked like a file, so that the message names it.
    model_config = ConfigDict(str_max_length=None)

    name: str | None = Field(None, max_length=1024, description="Left out: its place in the list, from 1.")
    text: str


class GivenTexts(Body):
    max_bytes = MAX_TEXTS_BYTES

    texts: list[GivenText] = Field(min_length=1, max_length=1000)


class Prediction(View):
    name: str
    outcome: Outcome = Field(
        description="`none` is like the images answered “none of these”, and `unsure` is unlike the pool."
    )
    label: str = Field(
        description="The likeliest class, whatever the outcome. In a tree, the deepest one that is sure."
    )
    labels: list[str] = Field(description="All that apply: in a multi-label project, those that reach 0.5.")
    confidence: float = Field(description="That of `label`. It means little unless the outcome is `class`.")
    probabilities: dict[str, float] = Field(description="By class name. A parent's includes those below it.")


class Predictions(View):
    predictions: list[Prediction]
    model_version: int
