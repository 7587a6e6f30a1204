import io
from collections.abc import Callable, Iterator
from typing import Any

from fastapi import UploadFile

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage, Conflict
from fewlabels_core.jobs.kind import JobKind
from fewlabels_core.jobs.kinds import PREDICT, Files
from fewlabels_core.media.decoding import inspect_image
from fewlabels_core.pool.ingest.image_files import check_size
from fewlabels_core.pool.ingest.text_files import check_text_size, read_text
from fewlabels_core.projects import get_project
from fewlabels_core.projects.encoders import NO_VECTOR
from fewlabels_core.settings import Settings
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Project, User
from fewlabels_core.text.paths import clean_path, path_of_part
from fewlabels_server.jobs.awaiting import awaited_result, require_worker
from fewlabels_server.models.schemas import GivenText, Prediction, Predictions


async def predict(backend: Backend, caller: User, project_id: str, files: list[UploadFile]) -> Predictions:
    result = await result_for_files(backend, caller, project_id, PREDICT, require_model, files)
    return Predictions(predictions=list(predictions_in(result, files)), model_version=result["model_version"])


async def predict_texts(
    backend: Backend, caller: User, project_id: str, texts: list[GivenText]
) -> Predictions:
    def check(project: Project) -> None:
        if not project.is_text:
            raise Conflict("This project holds images, and its model reads no texts.")
        require_model(project)

    files = [
        UploadFile(io.BytesIO(given.text.encode(errors="replace")), filename=given.name or str(place))
        for place, given in enumerate(texts, 1)
    ]
    result = await result_for_files(backend, caller, project_id, PREDICT, check, files)
    predictions = [
        one.model_copy(update={"name": file.filename})
        for one, file in zip(predictions_in(result, files), files, strict=True)
    ]
    return Predictions(predictions=predictions, model_version=result["model_version"])


def predictions_in(result: dict[str, Any], files: list[UploadFile]) -> Iterator[Prediction]:
    for file, told, outcome in zip(files, result["predictions"], result["outcomes"], strict=True):
        yield Prediction(name=clean_path(path_of_part(file.filename)), outcome=outcome, **told)


def require_model(project: Project) -> None:
    if project.model.model_version is None:
        raise Conflict(f"This project has no model yet. Label some {project.pool.media}s first.")


async def result_for_files(
    backend: Backend,
    caller: User,
    project_id: str,
    kind: JobKind[Files],
    check: Callable[[Project], None],
    files: list[UploadFile],
) -> dict[str, Any]:
    """Runs a job on pictures or texts that are not in the pool."""

    def store(job_id: str) -> Files:
        with backend.read() as session:
            check(project := get_project(session, project_id))
            if project.pool.vector_count:
                raise Conflict(NO_VECTOR)
            require_worker(backend, session)
        checked = _checked_text if project.is_text else _checked_image
        keys = [f"{job_folder(job_id)}/{index}" for index in range(len(files))]
        for key, file in zip(keys, files, strict=True):
            try:
                data = checked(file, backend.settings)
            except BadImage as error:
                raise BadImage(f"{clean_path(path_of_part(file.filename))}: {error}") from error
            backend.blobs.put_many({key: data})
        return Files(keys=keys)

    return await awaited_result(backend, kind, project_id, caller.id, store)


def _checked_image(file: UploadFile, settings: Settings) -> bytes:
    check_size(file.size or 0, settings.max_image_bytes)
    inspect_image(data := file.file.read(), settings.max_image_pixels)
    return data


def _checked_text(file: UploadFile, settings: Settings) -> bytes:
    check_text_size(file.size or 0, settings)
    return read_text(file.file.read(), settings).encode()
