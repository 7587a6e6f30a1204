"""Exports that are stored under a name, and come again byte for byte."""

import hashlib
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, NotFound
from fewlabels_core.exports.splitting import Parts
from fewlabels_core.projects import changing_project, reading_project
from fewlabels_core.storage.integrity import DamagedFile, intact_path
from fewlabels_core.storage.keys import pinned_key
from fewlabels_core.tables import PinnedExport, TextTable, new_id
from fewlabels_server.exports.schemas import NewPinnedExport, PinnedExportView
from fewlabels_server.exports.service import FILE_TYPES, export, table_type
from fewlabels_server.schemas import Page, PageRequest


def require_free_name(backend: Backend, project_id: str, name: str) -> None:
    with reading_project(backend, project_id) as (session, _):
        _require_free(session, project_id, name)


def pin(backend: Backend, project_id: str, body: NewPinnedExport, parts: Parts | None) -> PinnedExportView:
    made, digest = export(backend, project_id, body, parts), hashlib.sha256()
    backend.blobs.require_room(made.image_bytes)
    options = body.model_dump(exclude={"name"}) | {"table": made.table_id}
    row = PinnedExport(id=new_id(), project_id=project_id, name=body.name, options=options)
    with backend.blobs.staging([row.id]) as staged:
        with staged[row.id].open("wb") as file:
            for chunk in made.chunks:
                file.write(chunk)
                digest.update(chunk)
            row.byte_size, row.sha256 = file.tell(), digest.hexdigest()
        row.blob_key = pinned_key(project_id, row.id, row.sha256)
        backend.blobs.put_files({row.blob_key: staged[row.id]})
    try:
        with changing_project(backend, project_id) as (session, _):
            _require_free(session, project_id, body.name)
            session.add(row)
    except (Conflict, NotFound):
        backend.blobs.delete(row.blob_key)
        raise
    return PinnedExportView.model_validate(row)


def list_pinned(backend: Backend, project_id: str, paging: PageRequest) -> Page[PinnedExportView]:
    with reading_project(backend, project_id) as (session, project):
        own = select(PinnedExport).filter_by(project_id=project.id)
        return paging.fetch(session, own, PinnedExport.id, PinnedExportView.model_validate, newest_first=True)


def pinned_file(backend: Backend, project_id: str, name: str) -> tuple[Path, str, str]:
    """With a name to save it under, and its media type."""
    with reading_project(backend, project_id) as (session, _):
        row = _existing(session, project_id, name)
        table = session.get_one(TextTable, table_id) if (table_id := row.options.get("table")) else None
    if (path := intact_path(backend.blobs, row.blob_key)) is None:
        raise DamagedFile(row.blob_key)
    ending, media_type = table_type(table) if table else FILE_TYPES[row.options["format"]]
    return path, f"{name}-{ending}", media_type


def unpin(backend: Backend, project_id: str, name: str) -> None:
    with changing_project(backend, project_id) as (session, _):
        session.delete(row := _existing(session, project_id, name))
    backend.blobs.delete(row.blob_key)


def _named(session: Session, project_id: str, name: str) -> PinnedExport | None:
    return session.scalar(select(PinnedExport).filter_by(project_id=project_id, name=name))


def _existing(session: Session, project_id: str, name: str) -> PinnedExport:
    if (row := _named(session, project_id, name)) is None:
        raise NotFound(f"This project has no pinned export named {name!r}.")
    return row


def _require_free(session: Session, project_id: str, name: str) -> None:
    if _named(session, project_id, name):
        raise Conflict(f"An export is pinned as {name!r} already, and never changes. Choose another name.")
