from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import Field

from fewlabels_core.catalog import METHODS
from fewlabels_server.schemas import Body, View, one_of

Method = Annotated[str, *one_of(METHODS)]


class TrainRequest(Body):
    method: Method = "head"
    minutes: float | None = Field(None, gt=0, description="A time budget. A head needs seconds.")
    promote: Literal["if-better", "always", "never"] = "if-better"
    seed: int = Field(0, ge=0, lt=2**31)


class PredictUpload(Body):
    files: list[UploadFile]


class Prediction(View):
    name: str
    label: str
    confidence: float
    probabilities: dict[str, float] = Field(description="By class name.")


class Predictions(View):
    predictions: list[Prediction]
    model_version: int
