"""Keeps an uploaded table's file, for the job that imports it and for exports."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase
from typing import IO, cast

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput, NotFound
from fewlabels_core.imports.formats.dialects import NO_SEPARATOR, Dialect
from fewlabels_core.imports.formats.grids import NO_RECORDS
from fewlabels_core.imports.formats.syntax import syntax_of
from fewlabels_core.imports.formats.text import Text
from fewlabels_core.imports.texts.reading import Reading, TableOptions, find_reading
from fewlabels_core.jobs.kinds import IMPORT_TABLE, TableImport
from fewlabels_core.projects import changing_project
from fewlabels_core.storage.integrity import intact_path
from fewlabels_core.storage.keys import table_key
from fewlabels_core.tables import Damage, Job, TextTable, now
from fewlabels_core.text.paths import TEXT_ENDINGS, has_image_ending


def check_table(stream: IO[bytes], name: str, options: TableOptions, max_bytes: int) -> Reading:
    if has_image_ending(name):
        raise InvalidInput("This is an image. Give a table: CSV, TSV, xlsx, JSON Lines or Parquet.")
    is_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if is_json and syntax_of(Text(stream, options.encoding, keeps_nuls=True)) == "csv":
        raise InvalidInput(NO_RECORDS)
    if name.lower().endswith(TEXT_ENDINGS) and options.header is None and not options.text_column:
        raise InvalidInput(
            "This may be one text, a text on each line, or a table. Upload it as a file, or give header as "
            "false for a text on each line, or as true."
        )
    is_list = name.lower().endswith(TEXT_ENDINGS) and options.header is False and not options.text_column
    return find_reading(
        stream, options, max_bytes, Dialect(NO_SEPARATOR, is_quoted=False) if is_list else None
    )


def hash_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()


def import_table(
    backend: Backend,
    project_id: str,
    user_id: str | None,
    stream: IO[bytes],
    name: str,
    reading: Reading,
    label_column: str | None,
    fields: Mapping[str, str],
) -> Job:
    """Stores the file, also in place of a damaged one, and queues its import."""
    key = table_key(project_id, sha256 := hash_of(stream))
    # As it is, listed for the job, and twice in the database.
    backend.blobs.require_room(4 * stream.tell())
    stream.seek(0)
    with backend.blobs.writing(key) as path, path.open("wb") as stored:
        shutil.copyfileobj(stream, stored)
    with changing_project(backend, project_id) as (session, _):
        if (table := known_table(session, project_id, sha256, reading)) is None:
            table = TextTable(project_id=project_id, name=name, sha256=sha256, blob_key=key)
            table.reading = reading.model_dump(mode="json")
            session.add(table)
        table.uploaded_at = now()
        session.execute(delete(Damage).filter_by(key=key))
        session.flush()
        params = TableImport(table_id=table.id, label_column=label_column, fields=dict(fields))
        for job in IMPORT_TABLE.active(session, project_id):
            if TableImport(**job.params) == params and job.user_id == user_id:
                return job
        return IMPORT_TABLE.enqueue(session, project_id, params, user_id)


def newest_tables(project_id: str) -> Select[TextTable]:
    return select(TextTable).filter_by(project_id=project_id).order_by(TextTable.uploaded_at.desc())


def known_table(session: Session, project_id: str, sha256: str, reading: Reading) -> TextTable | None:
    same = session.scalars(newest_tables(project_id).filter_by(sha256=sha256))
    return next((table for table in same if Reading(**table.reading) == reading), None)


@contextmanager
def table_file(backend: Backend, table: TextTable) -> Iterator[IO[bytes]]:
    if (path := intact_path(backend.blobs, table.blob_key)) is None:
        raise NotFound(f"The file of the table {table.name!r} is missing or damaged. Upload it again.")
    with path.open("rb") as stream:
        yield stream
