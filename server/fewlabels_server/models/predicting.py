from collections.abc import Callable, Iterator
from typing import Any

from fastapi import UploadFile

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage, Conflict
from fewlabels_core.jobs.kind import JobKind
from fewlabels_core.jobs.kinds import PREDICT, Files
from fewlabels_core.media.decoding import inspect_image
from fewlabels_core.pool.ingest.image_files import check_size
from fewlabels_core.projects import get_project
from fewlabels_core.projects.encoders import NO_VECTOR
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Project, User
from fewlabels_core.text.paths import clean_path, path_of_part
from fewlabels_server.jobs.awaiting import awaited_result, require_worker
from fewlabels_server.models.schemas import Prediction, Predictions


async def predict(backend: Backend, caller: User, project_id: str, files: list[UploadFile]) -> Predictions:
    result = await result_for_files(backend, caller, project_id, PREDICT, require_model, files)
    return Predictions(predictions=list(predictions_in(result, files)), model_version=result["model_version"])


def predictions_in(result: dict[str, Any], files: list[UploadFile]) -> Iterator[Prediction]:
    for file, told, outcome in zip(files, result["predictions"], result["outcomes"], strict=True):
        yield Prediction(name=clean_path(path_of_part(file.filename)), outcome=outcome, **told)


def require_model(project: Project) -> None:
    if project.model.model_version is None:
        raise Conflict("This project has no model yet. Label some images first.")


async def result_for_files(
    backend: Backend,
    caller: User,
    project_id: str,
    kind: JobKind[Files],
    check: Callable[[Project], None],
    files: list[UploadFile],
) -> dict[str, Any]:
    """Runs a job on pictures that are not in the pool."""

    def store(job_id: str) -> Files:
        with backend.read() as session:
            check(project := get_project(session, project_id))
            if project.pool.vector_count:
                raise Conflict(NO_VECTOR)
            require_worker(backend, session)
        keys = [f"{job_folder(job_id)}/{index}" for index in range(len(files))]
        for key, file in zip(keys, files, strict=True):
            try:
                check_size(file.size or 0, backend.settings.max_image_bytes)
                data = file.file.read()
                inspect_image(data, backend.settings.max_image_pixels)
            except BadImage as error:
                raise BadImage(f"{clean_path(path_of_part(file.filename))}: {error}") from error
            backend.blobs.put_many({key: data})
        return Files(keys=keys)

    return await awaited_result(backend, kind, project_id, caller.id, store)
