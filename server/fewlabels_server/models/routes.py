from typing import Annotated

from fastapi import File, Path

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.models import predicting, service
from fewlabels_server.models.schemas import GivenTexts, ModelView, Predictions, PredictUpload
from fewlabels_server.schemas import Page, Paging

routes = Routers("models")
Number = Annotated[int, Path(ge=1, lt=2**31)]


@routes.admin.get("/projects/{project_id}/models")
def list_models(backend: TheBackend, project_id: str, paging: Paging) -> Page[ModelView]:
    """Newest first: the one in use, and those that were trained, exported or replaced by a promotion."""
    return service.list_versions(backend, project_id, paging)


@routes.admin.get("/projects/{project_id}/models/{number}")
def get_model(backend: TheBackend, project_id: str, number: Number) -> ModelView:
    return service.get_version(backend, project_id, number)


@routes.admin.post("/projects/{project_id}/models/{number}/promote", status_code=202)
def promote_model(backend: TheBackend, caller: Caller, project_id: str, number: Number) -> JobView:
    """Puts its network and method in use. Its head is refitted if labels have come since."""
    return service.promote(backend, caller, project_id, number)


@routes.admin.post("/projects/{project_id}/rollback", status_code=202)
def roll_back(backend: TheBackend, caller: Caller, project_id: str) -> JobView:
    """Promotes the version that the last promotion replaced."""
    return service.promote(backend, caller, project_id, None)


@routes.admin.post("/projects/{project_id}/models/{number}/dismiss", status_code=204)
def dismiss_model(backend: TheBackend, project_id: str, number: Number) -> None:
    """Ends its undecided comparison, and keeps the current model."""
    service.dismiss(backend, project_id, number)


@routes.admin.post("/projects/{project_id}/models/{number}/export", status_code=202)
def export_model(backend: TheBackend, caller: Caller, project_id: str, number: Number) -> JobView:
    """The job's `files` are `model.onnx`, `model.safetensors` and the model card, `README.md`."""
    return service.export(backend, caller, project_id, number)


@routes.admin.post("/projects/{project_id}/predict")
async def predict(
    backend: TheBackend, caller: Caller, project_id: str, form: Annotated[PredictUpload, File()]
) -> Predictions:
    """The files do not join the pool. 409 with no model, 503 with no worker."""
    return await predicting.predict(backend, caller, project_id, form.files)


@routes.admin.post("/projects/{project_id}/texts/predict")
async def predict_texts(
    backend: TheBackend, caller: Caller, project_id: str, body: GivenTexts
) -> Predictions:
    """The same for texts that are no files."""
    return await predicting.predict_texts(backend, caller, project_id, body.texts)
