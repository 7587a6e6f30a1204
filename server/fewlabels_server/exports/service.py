from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict
from fewlabels_core.exports.splitting import PARTS, Parts
from fewlabels_core.imports.texts.reading import Reading
from fewlabels_core.jobs.kinds import EXPORT_PREDICTIONS, Table
from fewlabels_core.pool.missing import gone_among, mark_gone
from fewlabels_core.pool.texts import texts_by_id
from fewlabels_core.projects import get_project
from fewlabels_core.storage import original_key
from fewlabels_core.tables import Image, ModelVersion, TextTable, User
from fewlabels_core.tables.project_parts import IMAGE, TEXT
from fewlabels_core.text.wording import worded
from fewlabels_server.exports import data_sets, tables
from fewlabels_server.exports.label_studio import as_tasks
from fewlabels_server.exports.own_formats import table_chunks
from fewlabels_server.exports.own_table import Additions, additions, chosen_table
from fewlabels_server.exports.pictures import missing_files
from fewlabels_server.exports.rows import COLUMNS, WITH_PROVENANCE, Row, Rows
from fewlabels_server.exports.schemas import ExportContents, ExportOptions, PredictionsRequest
from fewlabels_server.exports.sheets import MAX_CELL_LENGTH, MAX_SHEET_ROWS
from fewlabels_server.exports.zip_stream import zip_chunks
from fewlabels_server.jobs.schemas import JobView

# The end of the file's name, and its media type.
FILE_TYPES = {
    "csv": ("labels.csv", "text/csv"),
    "xlsx": ("labels.xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "jsonl": ("labels.jsonl", "application/jsonl"),
    "parquet": ("labels.parquet", "application/vnd.apache.parquet"),
    "label-studio": ("label-studio.json", "application/json"),
    "folders": ("folders.zip", "application/zip"),
    "imagefolder": ("imagefolder.zip", "application/zip"),
    "dataset": ("dataset.zip", "application/zip"),
}
_ZIPS = ("folders", "imagefolder", "dataset")
# The formats that a medium lacks, and why.
_UNSUITED = {
    (TEXT, "imagefolder"): "An imagefolder holds images. For Hugging Face `datasets`, export a dataset.",
    (IMAGE, "dataset"): "A dataset holds texts. For Hugging Face `datasets`, export an imagefolder.",
    (IMAGE, "table"): "Only a text project keeps the tables that it was given. Export CSV or xlsx.",
}
_LISTED_MISSING = 5
# So much can be checked before a download begins, without a browser or a proxy giving up.
READ_AHEAD_BYTES = 2**29


class Export(NamedTuple):
    name: str
    media_type: str
    chunks: Iterator[bytes]
    # Of the originals, for a zip.
    image_bytes: int
    # Of the one that it gives back.
    table_id: str | None = None


def export(backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None) -> Export:
    rows, size = _rows(backend, project_id, options, parts), 0
    if options.format == "table":
        table, added = _own_table(rows, options)
        ending, media_type = table_type(table)
        name = f"{table.name.rpartition('.')[0] or table.name}-{ending}"
        return Export(name, media_type, table_chunks(rows, table, added, options.verbatim), 0, table.id)
    if options.format in (*_ZIPS, "xlsx"):
        # Once the first byte is sent, a failure can only break the download off.
        size = _checked_contents(rows, options, READ_AHEAD_BYTES).image_bytes
    ending, media_type = FILE_TYPES[options.format]
    return Export(f"{rows.project.name}-{ending}", media_type, _chunks(rows, options), size)


def table_type(table: TextTable) -> tuple[str, str]:
    """As in `FILE_TYPES`."""
    reading = Reading(**table.reading)
    if reading.dialect and reading.dialect.separator == "\t":
        return "labeled.tsv", "text/tab-separated-values"
    media_type = "application/json" if reading.format == "json" else FILE_TYPES[reading.format][1]
    return f"labeled.{reading.format}", media_type


def _own_table(rows: Rows, options: ExportOptions) -> tuple[TextTable, Additions]:
    table = chosen_table(rows.backend, rows.project.id, options.table)
    return table, additions(rows, table, WITH_PROVENANCE if options.provenance else COLUMNS)


def _rows(
    backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None, is_counting: bool = False
) -> Rows:
    with_text = options.format not in ("folders", "table") and not is_counting
    with_metadata = options.metadata and not is_counting
    rows = Rows(
        backend,
        project_id,
        options.machine_labels,
        with_metadata,
        parts,
        options.level,
        options.layout,
        with_text,
    )
    if cause := _UNSUITED.get((rows.project.pool.media, options.format)):
        raise Conflict(cause)
    if options.format == "folders":
        data_sets.require_one_class(rows)
    return rows


def _chunks(rows: Rows, options: ExportOptions) -> Iterator[bytes]:
    columns = WITH_PROVENANCE if options.provenance else COLUMNS
    match options.format:
        case "csv":
            return tables.as_csv(rows, columns, options.verbatim)
        case "xlsx":
            return tables.as_workbook(rows, columns)
        case "jsonl":
            return tables.as_json_lines(rows)
        case "parquet":
            return tables.as_parquet(rows, columns)
        case "label-studio":
            return as_tasks(rows)
        case "folders":
            return zip_chunks(data_sets.class_folders(rows, options.pictures, options.verbatim))
        case "imagefolder":
            return zip_chunks(data_sets.image_folder(rows, options.pictures, options.verbatim))
        case _:
            return zip_chunks(data_sets.text_data_set(rows))


def contents(
    backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None
) -> ExportContents:
    return _checked_contents(_rows(backend, project_id, options, parts, is_counting=True), options)


def _held(rows: Rows, options: ExportOptions) -> Iterable[Row]:
    if options.format == "table":
        empty = Row("", None, None, None, "")
        return (row or empty for row in _own_table(rows, options)[1].rows.values())
    if options.format in _ZIPS:
        return data_sets.with_a_class(rows)
    return rows.images() if options.format == "label-studio" else rows


def _checked_contents(rows: Rows, options: ExportOptions, read_bytes: int = 0) -> ExportContents:
    is_zip, pictures = options.format in _ZIPS, list[Row]()
    count = labeled = by_machine = size = 0
    parts = dict.fromkeys(PARTS if rows.parts is not None else (), 0)
    for row in _held(rows, options):
        count, labeled, by_machine = (
            count + 1,
            labeled + bool(row.label),
            by_machine + (row.source == "model"),
        )
        if row.part:
            parts[row.part] += 1
        if is_zip:
            size += row.byte_size
            pictures += [] if rows.project.is_text else [row]
        elif options.format == "xlsx" and rows.project.is_text and row.byte_size > MAX_CELL_LENGTH:
            _require_a_fit(rows.backend, row)
    require_files(rows.backend, pictures, read_bytes)
    if is_zip and not count:
        raise Conflict(
            worded("No image has a class yet, so the zip would be empty.", rows.project.pool.media)
        )
    if options.format == "xlsx" and count >= MAX_SHEET_ROWS:
        raise Conflict(f"{count:,} rows do not fit on a spreadsheet. Export CSV or JSON Lines.")
    return ExportContents(
        rows=count, labeled=labeled, machine_labeled=by_machine, image_bytes=size, parts=parts
    )


def _require_a_fit(backend: Backend, row: Row) -> None:
    with backend.read() as session:
        text = texts_by_id(session, [row.id])[row.id]
    # A spreadsheet counts an emoji twice.
    if len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
        raise Conflict(
            f"A spreadsheet's cell holds {MAX_CELL_LENGTH:,} characters, and would cut {row.name!r} short. "
            "Export CSV, JSON Lines or Parquet."
        )


def require_files(backend: Backend, rows: list[Row], read_bytes: int = 0) -> None:
    """Over `read_bytes` in all, only files that are absent or known to be damaged are read."""
    if rows and sum(row.byte_size for row in rows) > read_bytes:
        absent = set(backend.blobs.missing(original_key(row.sha256) for row in rows))
        with backend.read() as session:
            project_id = session.get_one(Image, rows[0].id).project_id
            known = set(session.scalars(select(Image.id).filter_by(project_id=project_id, missing=True)))
        rows = [row for row in rows if row.id in known or original_key(row.sha256) in absent]
    if faults := gone_among(backend, rows):
        mark_gone(backend, faults)
        raise missing_files([gone.image.name for gone in faults[:_LISTED_MISSING]], len(faults))


def export_predictions(backend: Backend, caller: User, project_id: str, body: PredictionsRequest) -> JobView:
    with backend.write() as session:
        project = get_project(session, project_id)
        version = session.get(ModelVersion, (project.id, project.model.model_version or 0))
        if version is None or version.weights_key is None:
            raise Conflict(
                worded("This project has no model yet. Label some images first.", project.pool.media)
            )
        job = EXPORT_PREDICTIONS.enqueue(session, project_id, Table(**body.model_dump()), caller.id)
        return JobView.model_validate(job)
