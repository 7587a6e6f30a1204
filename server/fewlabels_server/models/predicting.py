from functools import partial

from fastapi import UploadFile

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import job_folder
from fewlabels_core.decoding import inspect_image
from fewlabels_core.errors import BadImage, Conflict
from fewlabels_core.ingest.files import check_size
from fewlabels_core.jobs.states import enqueue
from fewlabels_core.paths import clean_path, path_of_part
from fewlabels_core.projects import get_project
from fewlabels_core.tables import User
from fewlabels_server.jobs.awaiting import awaited_result, require_worker
from fewlabels_server.models.schemas import Prediction, Predictions


async def predict(backend: Backend, caller: User, project_id: str, files: list[UploadFile]) -> Predictions:
    result = await awaited_result(backend, partial(_submit, backend, caller, project_id, files))
    predictions = []
    for file, row in zip(files, result["probabilities"], strict=True):
        probabilities = dict(zip(result["classes"], row, strict=True))
        label = max(probabilities, key=probabilities.__getitem__)
        predictions.append(
            Prediction(
                name=clean_path(path_of_part(file.filename)),
                label=label,
                confidence=probabilities[label],
                probabilities=probabilities,
            )
        )
    return Predictions(predictions=predictions, model_version=result["model_version"])


def _submit(backend: Backend, caller: User, project_id: str, files: list[UploadFile], job_id: str) -> None:
    with backend.read() as session:
        if get_project(session, project_id).model_version is None:
            raise Conflict("This project has no model yet. Label some images first.")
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
    with backend.write() as session:
        enqueue(session, "predict", project_id, {"keys": keys}, caller.id, job_id)
