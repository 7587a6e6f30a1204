from typing import ClassVar

from fastapi import UploadFile
from pydantic import Field

from fewlabels_server.schemas import Body, View


class EncoderView(View):
    name: str = Field(description="What a project's `encoders` takes.")
    model: str = Field(
        description="Its name on the model hub, or its folder's. Empty if it is fitted on the pool."
    )
    description: str = ""


class VectorUpload(Body):
    file_limit: ClassVar[str] = "max_label_file_bytes"

    file: UploadFile = Field(description="A .npy array with a row for each image, or a Parquet file.")
    names: UploadFile | None = Field(None, description="For .npy: text with each row's image on a line.")
    encoding: str | None = Field(None, description="Of `names`, if not UTF-8.")
    name_column: str | None = Field(None, description="For Parquet: the paths, file names or hashes.")
    vector_column: str | None = Field(None, description="For Parquet: the lists of numbers.")
    alone: bool = Field(False, description="In place of the project's encoders, and not beside them.")
    ignore_folders: bool = Field(False, description="Match a row by the end of its path.")
    skip_unknown: bool = Field(False, description="Leave out the rows that match no one image.")


class VectorResult(View):
    images: int = Field(description="Those that got a vector from this file.")
    width: int
    skipped: int = Field(description="The rows that matched no one image.")
