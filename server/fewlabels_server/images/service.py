import shutil
from functools import partial
from pathlib import Path

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import job_folder, original_key
from fewlabels_core.class_folders import ClassFolders
from fewlabels_core.ingest.archives import check_archive
from fewlabels_core.ingest.files import Ingest
from fewlabels_core.ingest.records import IncomingFile
from fewlabels_core.jobs.states import enqueue
from fewlabels_core.originals import get_image, missing_file, read_original
from fewlabels_core.paths import path_of_part
from fewlabels_core.projects import get_project
from fewlabels_core.renditions import render
from fewlabels_core.tables import Image, User, new_id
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
        get_project(session, project_id)
    folders = None
    if form.labels_from_folders:
        folders = ClassFolders.of_paths([*names, *(f"{folder}/file" for folder in form.folders.splitlines())])
    return Ingest(backend, project_id, caller.id, folders, partial(backend.write, project_id))


def upload_archive(backend: Backend, caller: User, project_id: str, form: ArchiveUpload) -> JobView:
    with backend.read() as session:
        get_project(session, project_id)
    check_archive(form.file.file, backend.settings.max_unpacked_bytes, form.name_encoding)
    form.file.file.seek(0)
    job_id = new_id()
    key = f"{job_folder(job_id)}/archive"
    with backend.blobs.writing(key) as path, path.open("wb") as stored:
        shutil.copyfileobj(form.file.file, stored)
    params = {"key": key} | form.model_dump(exclude={"file"})
    with backend.write() as session:
        return JobView.model_validate(
            enqueue(session, "import-archive", project_id, params, caller.id, job_id)
        )


def original(backend: Backend, image_id: str) -> tuple[Image, Path]:
    with backend.read() as session:
        image = get_image(session, image_id)
    if not (path := backend.blobs.path(original_key(image.sha256))).exists():
        raise missing_file(image)
    return image, path


def rendition(backend: Backend, image_id: str, max_side: int) -> tuple[bytes, str]:
    with backend.read() as session:
        image = get_image(session, image_id)
    return render(read_original(backend.blobs, image), (image.width, image.height), max_side)
