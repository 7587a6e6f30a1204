from typing import ClassVar

from fastapi import UploadFile
from pydantic import Field

from fewlabels_server.images.schemas import WithFields
from fewlabels_server.models.schemas import Prediction
from fewlabels_server.schemas import View


class StreamUpload(WithFields):
    file_limit: ClassVar[str] = "max_image_bytes"

    file: UploadFile


class Streamed(Prediction):
    model_version: int
    bald: float = Field(description="What its label would teach, in nats.")
    threshold: float = Field(description="What the next image's score must reach, if the budget has room.")
    queued: bool = Field(description="Whether it joined the pool, at the front of the queue.")
    image_id: str | None = Field(description="If it was queued. No other image is kept.")


class StreamView(View):
    budget: float
    seen: int
    queued: int
    threshold: float
