"""The server's answers. They are plain dictionaries, and a newer server may add keys."""

from typing import Any, Literal, TypedDict

Json = dict[str, Any]
Role = Literal["admin", "annotator"]


class LabelClass(TypedDict):
    id: str
    name: str


class Project(TypedDict):
    id: str
    name: str
    classes: list[LabelClass]
    strategy: str
    method: str
    images: int
    labeled: int
    created_at: str


class Status(TypedDict):
    images: int
    embedded: int
    labeled: int
    none_of_these: int
    skipped: int
    machine_labeled: int
    removed: int
    remaining: int
    missing_files: int
    damage: list[str]
    model_version: int | None
    model_stale: bool
    order: str
    notice: str | None
    device: str | None


class Accuracy(TypedDict):
    estimate: float
    low: float
    high: float
    confidence: float
    audited: int


class Report(TypedDict):
    accuracy: Accuracy | None


class Limits(TypedDict):
    max_image_bytes: int
    max_image_pixels: int
    max_files_per_request: int
    max_upload_bytes: int
    max_unpacked_bytes: int
    max_label_file_bytes: int


class FileResult(TypedDict):
    name: str
    status: Literal["added", "repaired", "duplicate", "ignored", "rejected"]
    id: str | None
    reason: str | None


class Job(TypedDict):
    id: str
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    seconds_left: float | None
    error: str | None
    # Its keys depend on the kind. None until there is something to say.
    result: Any


class Suggestion(TypedDict):
    class_id: str
    name: str
    confidence: float


class Frame(TypedDict):
    id: str
    name: str


class QueueItem(Frame):
    group: list[Frame]
    suggestion: Suggestion | None
    reason: str


class RowProblem(TypedDict):
    row: int
    name: str
    reason: str


class ImportedClass(TypedDict):
    name: str
    labels: int
    is_new: bool


class ImportResult(TypedDict):
    id: str | None
    dry_run: bool
    imported: int
    skipped: int
    unchanged: int
    blank: int
    problem_count: int
    problems: list[RowProblem]
    classes: list[ImportedClass]
    format: str
    notes: list[str]


class SidecarResult(TypedDict):
    id: str | None
    dry_run: bool
    images: int
    fields: list[str]
    problem_count: int
    problems: list[RowProblem]
    notes: list[str]


class FieldImport(TypedDict):
    id: str
    name: str
    images: int
    fields: list[str]
    created_at: str
    undone_at: str | None


class LabelImport(TypedDict):
    id: str
    name: str
    imported: int
    created_at: str
    undone_at: str | None


class Model(TypedDict):
    number: int
    method: str
    labels: int
    in_use: bool
    accuracy: Accuracy | None
    created_at: str


class Prediction(TypedDict):
    name: str
    label: str
    confidence: float
    probabilities: dict[str, float]


class Streamed(Prediction):
    bald: float
    queued: bool
    image_id: str | None


class User(TypedDict):
    id: str
    name: str
    display_name: str
    role: Role
    disabled: bool
