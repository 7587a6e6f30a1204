import time

import anyio
from fastapi import UploadFile
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import delete

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import job_folder
from fewlabels_core.decoding import BadImage, inspect_image
from fewlabels_core.errors import Conflict, Unavailable
from fewlabels_core.ingest.files import check_size
from fewlabels_core.jobs.states import ACTIVE, enqueue
from fewlabels_core.jobs.workers import live_workers, served_queues
from fewlabels_core.paths import clean_path, path_of_part
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Job, User, new_id
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.models.schemas import Prediction, Predictions, TrainRequest

PREDICT_TIMEOUT_SECONDS = 600
_NO_WORKER = "No worker is running to make predictions."


def train(backend: Backend, caller: User, project_id: str, body: TrainRequest) -> JobView:
    with backend.write() as session:
        project = get_project(session, project_id)
        return JobView.model_validate(enqueue(session, "train", project.id, body.model_dump(), caller.id))


async def predict(backend: Backend, caller: User, project_id: str, files: list[UploadFile]) -> Predictions:
    job_id = new_id()
    try:
        await run_in_threadpool(_submit, backend, caller, project_id, job_id, files)
        started = time.monotonic()
        while (job := await run_in_threadpool(_ended_job, backend, job_id)) is None:
            waited = time.monotonic() - started
            if waited > PREDICT_TIMEOUT_SECONDS:
                raise Unavailable(f"No prediction came within {PREDICT_TIMEOUT_SECONDS} s. Send fewer files.")
            await anyio.sleep(min(0.25, 0.01 + waited / 20))
    finally:
        await run_in_threadpool(_forget, backend, job_id)
    if job.state != "done" or job.result is None:
        raise Unavailable(job.error or "The prediction was cancelled.")
    predictions = []
    for file, row in zip(files, job.result["probabilities"], strict=True):
        probabilities = dict(zip(job.result["classes"], row, strict=True))
        label = max(probabilities, key=probabilities.__getitem__)
        predictions.append(
            Prediction(
                name=clean_path(path_of_part(file.filename)),
                label=label,
                confidence=probabilities[label],
                probabilities=probabilities,
            )
        )
    return Predictions(predictions=predictions, model_version=job.result["model_version"])


def _submit(backend: Backend, caller: User, project_id: str, job_id: str, files: list[UploadFile]) -> None:
    with backend.read() as session:
        if get_project(session, project_id).model_version is None:
            raise Conflict("This project has no model yet. Label some images first.")
        if "infer" not in served_queues(live_workers(session, backend.settings)):
            raise Unavailable(_NO_WORKER)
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


def _ended_job(backend: Backend, job_id: str) -> Job | None:
    with backend.read() as session:
        job = session.get_one(Job, job_id)
        if job.state not in ACTIVE:
            return job
        if "infer" not in served_queues(live_workers(session, backend.settings)):
            raise Unavailable(_NO_WORKER)
        return None


def _forget(backend: Backend, job_id: str) -> None:
    with backend.write() as session:
        session.execute(delete(Job).where(Job.id == job_id))
    backend.blobs.delete(job_folder(job_id))
