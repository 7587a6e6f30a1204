import shutil
from pathlib import Path

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import job_folder, original_key
from fewlabels_core.errors import NotFound
from fewlabels_core.ingest.archives import archive_kind
from fewlabels_core.ingest.files import Ingest
from fewlabels_core.ingest.records import IncomingFile
from fewlabels_core.jobs.states import enqueue
from fewlabels_core.paths import path_of_part
from fewlabels_core.projects import get_project
from fewlabels_core.renditions import render
from fewlabels_core.tables import Image, User, new_id
from fewlabels_server.images.schemas import ArchiveUpload, FileResult, ImageUpload, UploadResults
from fewlabels_server.jobs.schemas import JobView


def upload_images(backend: Backend, caller: User, project_id: str, form: ImageUpload) -> UploadResults:
    with backend.read() as session:
        get_project(session, project_id)
    ingest = Ingest(backend, project_id, caller.id, form.labels_from_folders, backend.write)
    files = (IncomingFile(path_of_part(part.filename), part.size or 0, part.file.read) for part in form.files)
    outcomes = [outcome for batch in ingest.batches(files) for outcome in batch]
    return UploadResults(results=[FileResult.model_validate(outcome) for outcome in outcomes])


def upload_archive(backend: Backend, caller: User, project_id: str, form: ArchiveUpload) -> JobView:
    with backend.read() as session:
        get_project(session, project_id)
    archive_kind(form.file.file)
    form.file.file.seek(0)
    job_id = new_id()
    key = f"{job_folder(job_id)}/archive"
    with backend.blobs.writing(key) as path, path.open("wb") as stored:
        shutil.copyfileobj(form.file.file, stored)
    params = {"key": key, "labels_from_folders": form.labels_from_folders}
    with backend.write() as session:
        return JobView.model_validate(
            enqueue(session, "import-archive", project_id, params, caller.id, job_id)
        )


def original(backend: Backend, image_id: str) -> tuple[Image, Path]:
    with backend.read() as session:
        image = session.get(Image, image_id)
    if image is None:
        raise NotFound(f"There is no image with the id {image_id!r}.")
    path = backend.blobs.path(original_key(image.sha256))
    if not path.exists():
        raise NotFound(f"The file of {image.name!r} is missing from the data folder. Upload it again.")
    return image, path


def rendition(backend: Backend, image_id: str, max_side: int) -> tuple[bytes, str]:
    image, path = original(backend, image_id)
    return render(path.read_bytes(), (image.width, image.height), max_side)
