from datetime import datetime

from fastapi import UploadFile
from pydantic import Field

from fewlabels_core.imports.formats.dates import DateOrder
from fewlabels_server.imports.schemas import MAX_LISTED_PROBLEMS, RowProblem, TableUpload
from fewlabels_server.schemas import Body, View

MOST_VALUES = 200


class SidecarUpload(TableUpload):
    file: UploadFile = Field(description="CSV, TSV, xlsx or JSON, with a header. Each column is a field.")
    date_order: DateOrder | None = Field(None, description="How to read a `captured_at` like 01/02/2026.")
    leave_out: list[str] = Field([], description="A field of the table not to import; may be repeated.")


class TableColumn(View):
    name: str
    is_new: bool
    images: int = Field(description="Those that get a value.")
    replaced: int = Field(description="Those of them that had another.")
    distinct: int
    examples: list[str] = Field(description="The most frequent values.")


class SidecarResult(View):
    id: str | None = Field(description="With which to undo it. Null if nothing was stored.")
    dry_run: bool
    images: int = Field(description="Those that got a value.")
    fields: list[str]
    columns: list[TableColumn]
    problem_count: int
    problems: list[RowProblem] = Field(description=f"The first {MAX_LISTED_PROBLEMS:,}.")
    remedies: list[str] = Field(description="The options that would settle some of the problems.")
    notes: list[str]


class FieldImportView(View):
    id: str
    project_id: str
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


class FieldName(Body):
    name: str


class ValueSearch(FieldName):
    contains: str = Field("", description="A part of the value, whatever the case and the accents.")


class FieldValues(View):
    items: list[FieldValue] = Field(description=f"The first {MOST_VALUES}, and before them an exact match.")
    more: bool
