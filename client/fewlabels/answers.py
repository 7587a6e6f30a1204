"""The server's answers. They are plain dictionaries, and a newer server may add keys.

`make api-types` writes this file from the OpenAPI document.
"""

from typing import Any, Literal, NotRequired, TypedDict


class CreatedToken(TypedDict):
    id: str
    name: str
    user_id: str
    project_id: str | None
    scopes: list[Literal["upload", "predict", "read", "label"]]
    created_at: str
    expires_at: str | None
    issuers: list[str]
    token: str


class CreatedWebhook(TypedDict):
    id: str
    url: str
    types: list[str]
    paused: bool
    cursor: str
    failures: int
    next_try_at: str | None
    created_at: str
    secret: str


class Day(TypedDict):
    date: str
    arrived: int
    by_model: int
    by_people: int
    imported: int
    waiting: int
    unlike_earlier: float | None
    drifted: bool


class Encoder(TypedDict):
    name: str
    model: str
    description: str


class FieldImport(TypedDict):
    id: str
    project_id: str
    name: str
    images: int
    fields: list[str]
    created_at: str
    undone_at: str | None
    undoing: bool


class FileResult(TypedDict):
    name: str
    status: Literal["added", "repaired", "duplicate", "ignored", "rejected"]
    id: str | None
    reason: str | None


class LabelImport(TypedDict):
    id: str
    name: str
    imported: int
    created_at: str
    undone_at: str | None


class Job(TypedDict):
    id: str
    project_id: str
    kind: str
    method: str | None
    automatic: bool
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    done: int
    total: int | None
    seconds_left: float | None
    error: str | None
    result: Any
    created_at: str
    title: str
    progress: float


class Limits(TypedDict):
    max_image_bytes: int
    max_image_pixels: int
    max_text_length: int
    max_files_per_request: int
    max_upload_bytes: int
    max_unpacked_bytes: int
    max_label_file_bytes: int


class Prediction(TypedDict):
    name: str
    outcome: Literal["class", "none", "unsure"]
    label: str
    labels: list[str]
    confidence: float
    probabilities: dict[str, float]


class Status(TypedDict):
    images: int
    embedded: int
    done: int
    by_people: int
    imported: int
    labeled: int
    none_of_these: int
    skipped: int
    partial: int
    machine_labeled: int
    removed: int
    remaining: int
    certifying: bool
    decisions_left: int | None
    missing_files: int
    damage: list[str]
    groups: int
    grouped: int
    dominant_class_id: str | None
    sought_class_id: str | None
    model_version: int | None
    model_stale: bool
    order: Literal["ranked", "random", "embedding", "no-worker", "no-encoder"]
    notice: str | None
    device: str | None


class Streamed(TypedDict):
    name: str
    outcome: Literal["class", "none", "unsure"]
    label: str
    labels: list[str]
    confidence: float
    probabilities: dict[str, float]
    model_version: int
    bald: float
    threshold: float
    queued: bool
    reason: Literal["unsure", "informative", "uninformative", "over-budget", "duplicate"]
    image_id: str | None


class TextTable(TypedDict):
    id: str
    name: str
    format: str
    text_column: str
    row_count: int
    uploaded_at: str


class Token(TypedDict):
    id: str
    name: str
    user_id: str
    project_id: str | None
    scopes: list[Literal["upload", "predict", "read", "label"]]
    created_at: str
    expires_at: str | None
    issuers: list[str]


class Unrefined(TypedDict):
    images: int
    for_you: int


class User(TypedDict):
    id: str
    name: str
    display_name: str
    role: Literal["admin", "annotator"]
    disabled: bool


class VectorResult(TypedDict):
    images: int
    width: int
    skipped: int


class Accuracy(TypedDict):
    estimate: float
    low: float
    high: float
    confidence: float
    audited: int
    groups: int | None
    correct: int
    skipped: int
    corrected: int
    with_corrections: float | None
    newer_images: int
    baseline: float
    baseline_class: str | None
    incomplete: int


class Audit(TypedDict):
    answered: int
    errors: int
    withheld: int
    expected_more: int


class AuditProgress(TypedDict):
    reserve: int
    answered: int
    requested: int


class Audited(TypedDict):
    estimate: float
    low: float
    high: float
    confidence: float
    audited: int
    groups: int | None
    correct: int
    skipped: int
    corrected: int
    with_corrections: float | None


class Claim(TypedDict):
    machine_labels: int
    sample: int
    errors: int
    bound: float
    out_of: int
    wrong_at_most: int
    clean: bool
    changed_answers: int


class ClassCount(TypedDict):
    id: str
    name: str
    labeled: int


class LabelClass(TypedDict):
    id: str
    name: str
    parent_id: str | None
    key: str | None
    description: str
    example_ids: list[str]
    must_not_miss: bool


class Comparison(TypedDict):
    state: Literal["undecided", "better", "not-better", "closed"]
    reason: str
    disagreement: float
    answered: int
    wins: int
    losses: int


class CurvePoint(TypedDict):
    estimate: float
    low: float
    high: float
    labels: int


class EventImage(TypedDict):
    id: str
    file_name: str
    sha256: str
    answer: NotRequired[Literal["class", "none", "skip", "partial"] | None]
    source: NotRequired[Literal["person", "import", "model", "system"] | None]
    class_id: NotRequired[str | None]
    label: NotRequired[str | None]
    class_ids: NotRequired[list[str] | None]
    unknown_class_ids: NotRequired[list[str] | None]


class ExportOptions(TypedDict):
    format: NotRequired[
        Literal[
            "csv", "xlsx", "jsonl", "parquet", "label-studio", "folders", "imagefolder", "table", "dataset"
        ]
    ]
    table: NotRequired[str | None]
    layout: NotRequired[Literal["joined", "one-hot", "pairs"]]
    level: NotRequired[int | None]
    machine_labels: NotRequired[bool]
    verbatim: NotRequired[bool]
    provenance: NotRequired[bool]
    metadata: NotRequired[bool]
    pictures: NotRequired[Literal["loadable", "original", "decoded"]]
    split: NotRequired[str | None]
    near_copies: NotRequired[bool]


class Forecast(TypedDict):
    covered: int
    audits: int
    decisions: int
    teaching: bool


class Frame(TypedDict):
    id: str
    name: str
    width: int
    height: int
    text: str | None


class Framing(TypedDict):
    input_size: int
    tiles: int
    left: float
    top: float
    right: float
    bottom: float


class Grouping(TypedDict):
    by: Literal["none", "time", "field", "duplicates"]
    seconds: int
    field: str | None


class ImportedClass(TypedDict):
    name: str
    labels: int
    is_new: bool


class Invariances(TypedDict):
    mirror: bool
    rotation: Literal["none", "slight", "any"]
    colour: bool
    crop: bool


class Known(TypedDict):
    class_ids: list[str]
    absent_class_ids: list[str]


class MissedClass(TypedDict):
    class_id: str
    name: str
    seen: int
    at_most: int
    found: int
    is_bounded: bool


class PlacedClass(TypedDict):
    name: str
    parent: str | None


class RowProblem(TypedDict):
    row: int
    name: str
    reason: str


class Suggestion(TypedDict):
    class_id: str
    name: str
    confidence: float


class Sweep(TypedDict):
    try_number: int
    risk: float
    bets: list[float]
    start: int


class TableColumn(TypedDict):
    name: str
    is_new: bool
    images: int
    replaced: int
    distinct: int
    examples: list[str]


class Vectors(TypedDict):
    name: str
    images: int
    width: int


class Certificate(TypedDict):
    id: str
    state: Literal[
        "preparing",
        "auditing",
        "granting",
        "certified",
        "cancelled",
        "revoked",
        "suspended",
        "qualified",
        "failed",
    ]
    reason: str | None
    ways_on: list[str]
    error_rate: float
    confidence: float
    scope: Literal["machine-labels", "pool"]
    standing: bool
    level: int | None
    wrong_means: str
    stopped: bool
    missed_share: float
    try_number: int | None
    risk: float | None
    sweeps: list[Sweep]
    model_version: int | None
    forecast: Forecast | None
    decisions_left: int | None
    covered_now: int
    audit: Audit | None
    missed: list[MissedClass]
    claim: Claim | None
    created_at: str
    ended_at: str | None


class ClassImportResult(TypedDict):
    dry_run: bool
    added: list[PlacedClass]
    moved: list[PlacedClass]
    unchanged: int
    notes: list[str]


class Event(TypedDict):
    id: str
    type: Literal[
        "images.added",
        "images.renamed",
        "images.removed",
        "images.restored",
        "images.missing",
        "images.found",
        "labels.changed",
        "labels.certified",
        "labels.withdrawn",
        "labels.class_renamed",
        "labels.class_merged",
        "labels.class_deleted",
        "labels.class_restored",
        "model.updated",
        "model.trained",
        "certificate.started",
        "certificate.auditing",
        "certificate.certified",
        "certificate.suspended",
        "certificate.cancelled",
        "certificate.revoked",
        "job.done",
        "job.failed",
        "job.cancelled",
    ]
    at: str
    project_id: str
    images: NotRequired[list[EventImage] | None]
    class_id: NotRequired[str | None]
    name: NotRequired[str | None]
    into_id: NotRequired[str | None]
    model_version: NotRequired[int | None]
    certificate_id: NotRequired[str | None]
    job_id: NotRequired[str | None]
    job_kind: NotRequired[str | None]


class ImportResult(TypedDict):
    id: str | None
    dry_run: bool
    imported: int
    partial: int
    skipped: int
    unchanged: int
    blank: int
    problem_count: int
    problems: list[RowProblem]
    remedies: list[str]
    classes: list[ImportedClass]
    format: str
    notes: list[str]


class Model(TypedDict):
    number: int
    method: str
    labels: int
    in_use: bool
    replaced_last: bool
    head: dict[str, Any]
    network: dict[str, Any] | None
    losses: list[dict[str, float]]
    accuracy: Audited | None
    comparison: Comparison | None
    created_at: str


class PinnedExport(TypedDict):
    name: str
    options: ExportOptions
    sha256: str
    byte_size: int
    created_at: str


class Project(TypedDict):
    id: str
    name: str
    media: Literal["image", "text"]
    task: Literal["single-label", "multi-label"]
    classes: list[LabelClass]
    strategy: str
    method: str
    audit_share: float
    auto_train: bool
    auto_train_minutes: float
    invariances: Invariances
    framing: Framing
    stretch_tag: str
    encoders: list[str]
    next_encoders: list[str] | None
    vectors: Vectors | None
    grouping: Grouping
    fields: list[str]
    in_place: bool
    annotators_add_classes: bool
    text_search: bool
    guidelines: str
    overlap_share: float
    overlap_people: int
    gold_share: float
    stream_budget: float
    began_from: str | None
    images: int
    done: int
    labeled: int
    created_at: str


class QueueItem(TypedDict):
    id: str
    name: str
    width: int
    height: int
    text: str | None
    group: list[Frame]
    suggestion: Suggestion | None
    suggested_class_ids: list[str] | None
    known: Known | None
    outcome: Literal["class", "none", "unsure"] | None
    reason: str
    picked_by: str
    blind: bool


class Report(TypedDict):
    classes: list[ClassCount]
    accuracy: Accuracy | None
    levels: list[Accuracy]
    curve: list[CurvePoint]
    audit: AuditProgress


class SidecarResult(TypedDict):
    id: str | None
    dry_run: bool
    images: int
    fields: list[str]
    columns: list[TableColumn]
    problem_count: int
    problems: list[RowProblem]
    remedies: list[str]
    notes: list[str]
