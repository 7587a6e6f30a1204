from datetime import datetime
from typing import ClassVar

from fastapi import UploadFile
from pydantic import Field

from fewlabels_server.schemas import Body, View

MAX_LISTED_PROBLEMS = 10_000


class TableUpload(Body):
    """What files of labels and of fields have in common."""

    file_limit: ClassVar[str] = "max_label_file_bytes"

    dry_run: bool = Field(False, description="Answer as usual, and change nothing.")
    file_column: str | None = Field(
        None, description="A title, or a number from 1. Hashes are then not used."
    )
    sheet: str | None = None
    encoding: str | None = Field(None, description="If not UTF-8, such as `cp1252` or `shift_jis`.")
    ignore_folders: bool = Field(
        False, description="Match a row by the end of its path, even if its folders are not the image's."
    )
    verbatim: bool = Field(
        False, description="Take names as they are written, with a leading `'`, separators and look-alikes."
    )


class LabelUpload(TableUpload):
    file: UploadFile = Field(
        description="CSV, TSV, xlsx, JSON, Parquet, or an export of Label Studio, CVAT, COCO, FiftyOne, "
        "SageMaker or Vertex AI."
    )
    create_classes: bool | None = Field(
        None, description="Add the classes that the project lacks. By default only if it has none."
    )
    overwrite: bool = Field(False, description="Replace labels that differ, and list no conflict for them.")
    machine_labels: bool = Field(False, description="Take machine labels as if people gave them.")
    label_column: str | None = Field(
        None, description="A title or a number, or several with commas for one-hot columns or levels."
    )
    complete: bool | None = Field(
        None,
        description="In a multi-label project: whether a class that is left out does not apply. "
        "By default that holds only for the classes that the file names somewhere.",
    )
    empty_is_none: bool = Field(
        False, description="In a multi-label project: a row without a label says that no class applies."
    )
    applies_column: str | None = Field(
        None,
        description="In a multi-label project: the column that says yes or no to a row's class, or `none`.",
    )


class RowProblem(View):
    row: int = Field(description="As a spreadsheet numbers it; in JSON the line, or the place in the list.")
    name: str
    reason: str


class ImportedClass(View):
    name: str
    labels: int
    is_new: bool


class ImportResult(View):
    id: str | None = Field(description="With which to undo it. Null if nothing was changed.")
    dry_run: bool
    imported: int = Field(description="Images that got classes or “none of these”.")
    partial: int = Field(
        description="Those of them that stay in the queue, because a class is still unknown."
    )
    skipped: int = Field(description="Images that the file marks as skipped.")
    unchanged: int = Field(description="Rows that say what was known already.")
    blank: int = Field(description="Rows without a label.")
    problem_count: int
    problems: list[RowProblem] = Field(description=f"The first {MAX_LISTED_PROBLEMS:,}, by row.")
    remedies: list[str] = Field(description="The options that would settle some of the problems, or a note.")
    classes: list[ImportedClass]
    format: str
    notes: list[str] = Field(description="How the file was read.")


class ImportView(View):
    id: str
    name: str
    imported: int = Field(validation_alias="label_count")
    created_at: datetime
    undone_at: datetime | None


class ClassUpload(Body):
    file_limit: ClassVar[str] = "max_label_file_bytes"

    file: UploadFile = Field(
        description="A list of paths, or a table with paths, with a column for each level, or with names and "
        "parents: text, CSV, TSV, xlsx or JSON."
    )
    dry_run: bool = Field(False, description="Answer as usual, and change nothing.")
    columns: str | None = Field(
        None, description="The levels from the top down, with commas: titles, or numbers if it has no header."
    )
    sheet: str | None = None
    encoding: str | None = Field(None, description="If not UTF-8, such as `cp1252` or `shift_jis`.")
    verbatim: bool = Field(False, description="Take names that look alike for different classes.")


class PlacedClass(View):
    name: str
    parent: str | None = Field(description="Its name.")


class ClassImportResult(View):
    dry_run: bool
    added: list[PlacedClass] = Field(description="Parents come before their children.")
    moved: list[PlacedClass] = Field(description="Classes of the top level that got a parent.")
    unchanged: int = Field(description="Classes that the file lists, and that the project had in that place.")
    notes: list[str] = Field(description="How the file was read.")
