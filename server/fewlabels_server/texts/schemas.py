from datetime import datetime
from typing import ClassVar

from fastapi import UploadFile
from pydantic import AliasPath, ConfigDict, Field

from fewlabels_core.imports.texts.reading import TableOptions
from fewlabels_core.pool.fields import MAX_FIELDS
from fewlabels_server.access.request_limits import MAX_TEXTS_BYTES
from fewlabels_server.images.schemas import WithFields
from fewlabels_server.schemas import Body, View


class NewText(Body):
    # Checked one by one, so that a bad text does not fail its batch.
    model_config = ConfigDict(str_max_length=None, allow_inf_nan=True)
    cleaned_later = ("name", "text")

    name: str | int | None = Field(None, description="Left out: `text-` and the start of the text's hash.")
    text: str | None
    fields: dict[str, str | bool | int | float | None] = Field(
        {}, description=f"Up to {MAX_FIELDS} facts about it, by name. No model sees them."
    )


class NewTexts(WithFields):
    max_bytes = MAX_TEXTS_BYTES

    texts: list[NewText]


class TextTableUpload(WithFields):
    file_limit: ClassVar[str] = "max_label_file_bytes"

    file: UploadFile = Field(description="CSV, TSV, xlsx, JSON Lines, a JSON list or Parquet.")
    text_column: str | None = Field(
        None, description="A title, or a number from 1. Needed unless it is plain."
    )
    name_column: str | None = Field(
        None,
        description="What names a row, or `none`. By default one such as `id`, or else the row's number.",
    )
    label_column: str | None = Field(
        None, description="Imports its labels, as an import of labels would. Left out, none are imported."
    )
    header: bool | None = Field(None, description="Whether the first row holds titles, if that is not plain.")
    sheet: str | None = None
    encoding: str | None = Field(None, description="If not UTF-8, such as `cp1252` or `shift_jis`.")

    def options(self) -> TableOptions:
        return TableOptions(**self.model_dump(include=set(TableOptions._fields)))


class TextTableView(View):
    id: str
    name: str
    format: str = Field(validation_alias=AliasPath("reading", "format"))
    text_column: str = Field(validation_alias=AliasPath("reading", "text_title"))
    row_count: int
    uploaded_at: datetime
