from datetime import datetime
from typing import ClassVar

from fastapi import UploadFile
from pydantic import Field

from fewlabels_server.imports.schemas import MAX_LISTED_PROBLEMS, RowProblem
from fewlabels_server.schemas import Body, View

MOST_VALUES = 200


class SidecarUpload(Body):
    file_limit: ClassVar[str] = "max_label_file_bytes"

    file: UploadFile = Field(description="CSV, TSV or xlsx, with a header. Each further column is a field.")
    dry_run: bool = Field(False, description="Answer as usual, and change nothing.")
    file_column: str | None = Field(None, description="The title of the column that names the images.")
    sheet: str | None = None
    encoding: str | None = Field(None, description="If not Unicode or Windows-1252, such as `shift_jis`.")


class SidecarResult(View):
    id: str | None = Field(description="With which to undo it. Null if nothing was stored.")
    dry_run: bool
    images: int = Field(description="Those that got a value.")
    fields: list[str]
    problem_count: int
    problems: list[RowProblem] = Field(description=f"The first {MAX_LISTED_PROBLEMS:,}.")
    notes: list[str]


class FieldImportView(View):
    id: str
    name: str
    images: int = Field(validation_alias="image_count")
    fields: list[str] = Field(validation_alias="field_names")
    created_at: datetime
    undone_at: datetime | None
    undoing: bool = Field(description="True while the earlier values are on their way back.")


class FieldValue(View):
    value: str
    images: int


class FieldView(View):
    name: str
    values: list[FieldValue] = Field(description=f"In order; empty if there are more than {MOST_VALUES}.")
