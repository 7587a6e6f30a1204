"""Every kind of job. Names and fields are stored, and the API shows names, so both keep their spelling."""

from typing import Any, Literal

from pydantic import Field

from fewlabels_core.jobs.kind import JobKind, Params, Routine


class Files(Params):
    keys: list[str]


class Seed(Params):
    seed: int


class Search(Params):
    """By a text, or else by the image with this number."""

    text: str = ""
    number: int = 0


class Explanation(Params):
    """Of the text with this number, as one of the class at this position."""

    number: int
    position: int


class Person(Params):
    user_id: str


class Import(Params):
    labels_from_folders: bool
    fields: dict[str, str] = Field(default_factory=dict)


class ArchiveImport(Import):
    key: str
    name_encoding: str | None = None


class FolderImport(Import):
    folder: str
    in_place: bool = False
    # A watcher knows better when a file is whole.
    is_watched: bool = False


class TableImport(Params):
    table_id: str
    label_column: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)


class Share(Params):
    encoder_version: str


class Version(Params):
    number: int


class Table(Params):
    format: Literal["csv", "jsonl"]
    verbatim: bool


class Training(Seed, extra="allow"):
    """The method's other options pass through to its recipe."""

    method: str
    promote: Literal["if-better", "always", "never"]
    automatic: bool = False
    steps: int | None = None
    backbone: str | None = None
    network_id: str | None = None
    teacher: str | None = None
    domain: str | None = None
    from_projects: list[str] = Field(default_factory=list)
    # Noted by the job once it has its candidate, so that a second run goes on from there.
    outcome: dict[str, Any] | None = None


# A request waits for these.
PREDICT = JobKind("predict", "infer", "inference.predict:predict_files", "Predict", Files)
PREVIEW = JobKind("preview", "infer", "training.preview:preview_augmentation", "Preview augmentation", Seed)
SEARCH = JobKind("search", "infer", "inference.search:search_pool", "Search the pool", Search)
MATCH_EXAMPLES = JobKind("match-examples", "infer", "inference.search:match_examples", "Find examples", Files)
EXPLAIN = JobKind("explain", "infer", "inference.explain:explain_text", "Weigh a text's words", Explanation)

RANK = Routine("rank", "rank", "ranking.rank:rank_pool", "Pick what to ask next", needs_snapshot=True)
WEIGH = Routine("weigh", "rank", "teams.weigh:weigh_annotators", "Estimate who is reliable")
RECOUNT = JobKind("recount", "rank", "teams.recount:recount_answers", "Set aside or restore answers", Person)

IMPORT_ARCHIVE = JobKind(
    "import-archive", "embed", "imports.images:import_archive", "Unpack an archive", ArchiveImport
)
IMPORT_FOLDER = JobKind(
    "import-folder", "embed", "imports.images:import_folder", "Load a folder", FolderImport
)
IMPORT_TABLE = JobKind("import-table", "embed", "imports.tables:import_table", "Load a table", TableImport)
GROUP = Routine("group", "embed", "imports.groups:group_images", "Group the pool")
EMBED = JobKind("embed", "embed", "embedding.embed:embed_pool", "Let the model look at the pool")
HELP_EMBED = Routine("help-embed", "embed", "embedding.embed:help_embed", "Help to look at the pool", Share)
CHANGE_ENCODERS = JobKind(
    "change-encoders",
    "embed",
    "ranking.encoder_change:change_encoders",
    "Move to new features",
    keeps_models=True,
)
REPAIR = JobKind("repair", "embed", "repair.job:repair_project", "Repair damaged files")
WARM_START = Routine(
    "inherit", "embed", "training.warm_start:warm_start", "Take over another project's model"
)
DRAW_CURVE = Routine(
    "curve", "embed", "analyses.curve:draw_curve", "Draw the learning curve", needs_snapshot=True
)
PREDICT_POOL = Routine(
    "survey", "embed", "analyses.predictions:analyse_pool", "Predict for the whole pool", needs_snapshot=True
)
MAP_POOL = Routine("atlas", "embed", "analyses.pool_map:map_pool", "Lay out the map", needs_snapshot=True)
FIND_COPIES = Routine(
    "copies", "embed", "analyses.pool_map:find_copies", "Find near-copies", needs_snapshot=True
)
COMPARE_DAYS = Routine(
    "arrivals", "embed", "analyses.arrivals:compare_days", "Compare the days' arrivals", needs_snapshot=True
)
READ_NAMES = Routine(
    "names", "embed", "analyses.class_names:read_names", "Suggest from the class names", needs_snapshot=True
)
CERTIFY = Routine("certify", "embed", "certificates.marking:mark_images", "Apply a certificate")
PROMOTE = JobKind(
    "promote", "embed", "training.promote:promote_version", "Put a model in use", Version, keeps_models=True
)
EXPORT_MODEL = JobKind(
    "export-model", "embed", "exports.model:export_model", "Export a model", Version, keeps_models=True
)
EXPORT_PREDICTIONS = JobKind(
    "export-predictions", "embed", "exports.predictions:export_predictions", "Export predictions", Table
)

TRAIN = JobKind("train", "train", "training.train:train_model", "Train a model", Training, keeps_models=True)
ZERO_SHOT = JobKind("zero-shot", "train", "analyses.zero_shot:predict_from_names", "Prepare search by text")

KINDS: dict[str, JobKind[Any]] = {kind.name: kind for kind in globals().values() if isinstance(kind, JobKind)}
