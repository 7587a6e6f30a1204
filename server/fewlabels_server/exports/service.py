from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict
from fewlabels_core.exports.splitting import PARTS, Parts
from fewlabels_core.jobs.kinds import EXPORT_PREDICTIONS, Table
from fewlabels_core.pool.missing import gone_among, mark_gone
from fewlabels_core.projects import get_project
from fewlabels_core.storage import original_key
from fewlabels_core.tables import Image, ModelVersion, User
from fewlabels_server.exports import data_sets, tables
from fewlabels_server.exports.label_studio import as_tasks
from fewlabels_server.exports.pictures import missing_files
from fewlabels_server.exports.rows import COLUMNS, WITH_PROVENANCE, Row, Rows
from fewlabels_server.exports.schemas import ExportContents, ExportOptions, PredictionsRequest
from fewlabels_server.exports.zip_stream import zip_chunks
from fewlabels_server.jobs.schemas import JobView

# The end of the file's name, and its media type.
FILE_TYPES = {
    "csv": ("labels.csv", "text/csv"),
    "xlsx": ("labels.xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "jsonl": ("labels.jsonl", "application/jsonl"),
    "label-studio": ("label-studio.json", "application/json"),
    "folders": ("folders.zip", "application/zip"),
    "imagefolder": ("imagefolder.zip", "application/zip"),
}
_ZIPS = ("folders", "imagefolder")
_LISTED_MISSING = 5
# So much can be checked before a download begins, without a browser or a proxy giving up.
READ_AHEAD_BYTES = 2**29


class Export(NamedTuple):
    name: str
    media_type: str
    chunks: Iterator[bytes]
    # Of the originals, for a zip.
    image_bytes: int


def export(backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None) -> Export:
    rows, size = _rows(backend, project_id, options, parts), 0
    if options.format in (*_ZIPS, "xlsx"):
        # Once the first byte is sent, a failure can only break the download off.
        size = _checked_contents(rows, options, READ_AHEAD_BYTES).image_bytes
    ending, media_type = FILE_TYPES[options.format]
    return Export(f"{rows.project.name}-{ending}", media_type, _chunks(rows, options), size)


def _rows(backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None) -> Rows:
    rows = Rows(
        backend, project_id, options.machine_labels, options.metadata, parts, options.level, options.layout
    )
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
        case "label-studio":
            return as_tasks(rows)
        case "folders":
            return zip_chunks(data_sets.class_folders(rows, options.pictures, options.verbatim))
        case "imagefolder":
            return zip_chunks(data_sets.image_folder(rows, options.pictures, options.verbatim))


def contents(
    backend: Backend, project_id: str, options: ExportOptions, parts: Parts | None
) -> ExportContents:
    return _checked_contents(
        _rows(backend, project_id, options.model_copy(update={"metadata": False}), parts), options
    )


def _checked_contents(rows: Rows, options: ExportOptions, read_bytes: int = 0) -> ExportContents:
    is_zip, pictures = options.format in _ZIPS, list[Row]()
    count = labeled = by_machine = size = 0
    parts = dict.fromkeys(PARTS if rows.parts is not None else (), 0)
    for row in (
        data_sets.with_a_class(rows)
        if is_zip
        else rows.images()
        if options.format == "label-studio"
        else rows
    ):
        count, labeled, by_machine = (
            count + 1,
            labeled + bool(row.label),
            by_machine + (row.source == "model"),
        )
        if row.part:
            parts[row.part] += 1
        if is_zip:
            size += row.byte_size
            pictures.append(row)
    require_files(rows.backend, pictures, read_bytes)
    if is_zip and not count:
        raise Conflict("No image has a class yet, so the zip would be empty.")
    if options.format == "xlsx" and count >= tables.MAX_SHEET_ROWS:
        raise Conflict(f"{count:,} rows do not fit on a spreadsheet. Export CSV or JSON Lines.")
    return ExportContents(
        rows=count, labeled=labeled, machine_labeled=by_machine, image_bytes=size, parts=parts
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
            raise Conflict("This project has no model yet. Label some images first.")
        job = EXPORT_PREDICTIONS.enqueue(session, project_id, Table(**body.model_dump()), caller.id)
        return JobView.model_validate(job)
