import re
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from fewlabels_core.exports.splitting import parse_shares
from fewlabels_server.exports.pictures import Pictures
from fewlabels_server.exports.rows import Layout
from fewlabels_server.schemas import Body, Level, View

Format = Literal[
    "csv", "xlsx", "jsonl", "parquet", "label-studio", "folders", "imagefolder", "table", "dataset"
]
_VERBATIM = "Do not put `'` before CSV cells that a spreadsheet would run as formulas."


class ExportOptions(Body):
    format: Format = Field(
        "csv",
        description="`folders` is a zip with a folder for each class. For Hugging Face `datasets`, "
        "`imagefolder` is a zip of images and `dataset` one of texts. `table` is an uploaded table of texts "
        "with its labels.",
    )
    table: str | None = Field(
        None, description="For the format `table`, if there are several: its id, or its name for the newest."
    )
    layout: Layout = Field(
        "joined",
        description="For tables. `joined` has an image's classes in `label`, joined by `|`. `one-hot` adds "
        "a column for each class: 1, 0, or empty if unknown. `pairs` has a row for each image and class.",
    )
    level: Level = None
    machine_labels: bool = Field(True, description="False leaves certified labels out.")
    verbatim: bool = Field(False, description=_VERBATIM)
    provenance: bool = Field(
        False, description="Adds who answered, when and how to a table. JSON Lines always has it."
    )
    metadata: bool = Field(
        False,
        description="Adds the capture time, the group and each field. Texts come with their fields anyway.",
    )
    pictures: Pictures = Field(
        "loadable",
        description="In zips. `loadable`: the original, unless a loader would see it otherwise than "
        "annotators did. `decoded`: a PNG of what annotators and the model saw.",
    )
    split: str | None = Field(
        None,
        description="Percentages such as `70,15,15`. Each labeled image gets `train`, `validation` or `test` "
        "in a column `split`, and keeps it in later exports.",
    )
    near_copies: bool = Field(True, description="False splits without waiting for near-copies to be found.")

    @field_validator("split")
    @classmethod
    def _check_shares(cls, typed: str | None) -> str | None:
        return typed if typed and parse_shares(typed) else None

    @model_validator(mode="after")
    def _layout_fits(self) -> Self:
        is_added = (self.format, self.layout) == ("table", "one-hot")
        if (
            self.layout != "joined"
            and not is_added
            and self.format not in ("csv", "xlsx", "jsonl", "parquet")
        ):
            raise ValueError(f"the layout {self.layout} goes with the formats csv, xlsx, jsonl and parquet")
        if self.table and self.format != "table":
            raise ValueError("the option table goes with the format table")
        return self

    @property
    def shares(self) -> tuple[float, ...] | None:
        return parse_shares(self.split) if self.split else None


class NewPinnedExport(ExportOptions):
    name: str = Field(description="Letters, digits, `.`, `_` and `-`, such as `paper-v1`.")

    @field_validator("name")
    @classmethod
    def _fits_an_address(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name.strip(), re.ASCII):
            raise ValueError(
                "use up to 100 of A-Z, a-z, 0-9, '.', '_' and '-', beginning with a letter or a digit"
            )
        return name.strip()


class PinnedExportView(View):
    name: str
    options: ExportOptions
    sha256: str
    byte_size: int
    created_at: datetime


class ExportContents(View):
    rows: int = Field(description="Paths in a table, images in a zip.")
    labeled: int = Field(description="Of those, with a class.")
    machine_labeled: int
    image_bytes: int = Field(description="Of the originals, for a zip.")
    parts: dict[str, int] = Field(description="With `split`: the rows in each part.")


class PredictionsRequest(Body):
    format: Literal["csv", "jsonl"] = "csv"
    verbatim: bool = Field(False, description=_VERBATIM)
