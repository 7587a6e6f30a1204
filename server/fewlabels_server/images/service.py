import io
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image as Pictures
from sqlalchemy import exists, select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import NotFound
from fewlabels_core.jobs.kinds import IMPORT_ARCHIVE, ArchiveImport
from fewlabels_core.media.decoding import decode_image
from fewlabels_core.media.stretch import Stretches
from fewlabels_core.pool import renditions
from fewlabels_core.pool.fields import with_names
from fewlabels_core.pool.ingest.archives import check_archive
from fewlabels_core.pool.ingest.files import Ingest
from fewlabels_core.pool.ingest.records import IncomingFile
from fewlabels_core.pool.linked.places import FolderGone
from fewlabels_core.pool.originals import get_image, original_path
from fewlabels_core.pool.texts import TEXT_TYPE, texts_by_id
from fewlabels_core.projects import get_project
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import DeepImage, Image, ProjectModel, User, new_id
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_core.text.paths import path_of_part
from fewlabels_server.images.schemas import (
    ArchiveUpload,
    Batched,
    FileResult,
    ImageUpload,
    Offer,
    OfferResults,
    UploadResults,
)
from fewlabels_server.jobs.schemas import JobView

_TILE_GAP = 8


def upload_images(backend: Backend, caller: User, project_id: str, form: ImageUpload) -> UploadResults:
    files = [IncomingFile(path_of_part(part.filename), part.size or 0, part.file.read) for part in form.files]
    ingest = _ingest(backend, caller, project_id, form, [file.name for file in files])
    outcomes = [outcome for batch in ingest.batches(files) for outcome in batch]
    return UploadResults(results=[FileResult.model_validate(outcome) for outcome in outcomes])


def offer_images(backend: Backend, caller: User, project_id: str, body: Offer) -> OfferResults:
    ingest = _ingest(backend, caller, project_id, body, [file.name for file in body.files])
    outcomes = ingest.take_known([(file.name, file.sha256) for file in body.files])
    return OfferResults(results=[FileResult.model_validate(known) if known else None for known in outcomes])


def _ingest(backend: Backend, caller: User, project_id: str, form: Batched, names: list[str]) -> Ingest:
    with backend.read() as session:
        with_names(get_project(session, project_id), form.fields())
    folders = None
    if form.labels_from_folders:
        folders = ClassFolders.of_paths([*names, *(f"{folder}/file" for folder in form.folders.splitlines())])
    return Ingest(backend, project_id, caller.id, folders, partial(backend.write, project_id), form.fields())


def upload_archive(backend: Backend, caller: User, project_id: str, form: ArchiveUpload) -> JobView:
    with backend.read() as session:
        with_names(get_project(session, project_id), form.fields())
    check_archive(form.file.file, backend.settings.max_unpacked_bytes, form.name_encoding)
    # Once as it is, and about as much unpacked.
    backend.blobs.require_room(2 * (form.file.size or 0))
    form.file.file.seek(0)
    job_id = new_id()
    key = f"{job_folder(job_id)}/archive"
    with backend.blobs.writing(key) as path, path.open("wb") as stored:
        shutil.copyfileobj(form.file.file, stored)
    params = ArchiveImport(key=key, fields=form.fields(), **form.model_dump(exclude={"file"}))
    with backend.write() as session:
        return JobView.model_validate(IMPORT_ARCHIVE.enqueue(session, project_id, params, caller.id, job_id))


def original(backend: Backend, image_id: str) -> tuple[Image, Path | str]:
    """With its file, or with its content if it is a text."""
    with backend.read() as session:
        image = get_image(session, image_id)
        if image.media_type == TEXT_TYPE:
            return image, texts_by_id(session, [image_id])[image_id]
    return image, original_path(backend, image)


class Shown(NamedTuple):
    image: Image
    stretches: Stretches
    # Whether a stretch can make it look otherwise later.
    may_change: bool


def shown_image(backend: Backend, caller: User, image_id: str) -> Shown:
    with backend.read() as session:
        image = get_image(session, image_id)
        framing = select(ProjectModel.framing, exists().where(DeepImage.image_id == image_id))
        stored, is_deep = session.execute(framing.where(ProjectModel.project_id == image.project_id)).one()
    if image.state == "removed" and caller.role != "admin":
        raise NotFound("This image was removed from the pool.")
    stretches = Framing.of(stored).stretches
    return Shown(image, stretches, is_deep or bool(stretches))


def rendition(backend: Backend, caller: User, shown: Shown, max_side: int) -> tuple[bytes, str]:
    try:
        return renditions.rendition(backend, shown.image, max_side, shown.stretches)
    except FolderGone:
        if caller.role == "admin":
            raise
        # Its own message has the folder's place on the server.
        raise FolderGone("The folder with this project's images is gone. An admin can relink it.") from None


def model_view(backend: Backend, shown: Shown, framing: Framing) -> bytes:
    renditions.require_a_picture(shown.image)
    side, count, needed = framing.input_size, framing.tiles, framing.source_side(framing.input_size)
    copy = renditions.working_copy(backend, shown.image, needed, shown.stretches)
    canvas = framing.canvas(decode_image(copy, needed, shown.stretches), side)
    stride, step = (canvas.width - side) // max(1, count - 1), side + _TILE_GAP
    sheet = Pictures.new("RGB", (count * step - _TILE_GAP,) * 2, "white")
    for row in range(count):
        for column in range(count):
            left, top = column * stride, row * stride
            sheet.paste(canvas.crop((left, top, left + side, top + side)), (column * step, row * step))
    sheet.save(encoded := io.BytesIO(), "JPEG", quality=90)
    return encoded.getvalue()
