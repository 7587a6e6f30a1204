from typing import Annotated

from fastapi import File

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.models import service
from fewlabels_server.models.schemas import Predictions, PredictUpload, TrainRequest

routes = Routers("models")


@routes.admin.post("/projects/{project_id}/train", status_code=202)
def train(backend: TheBackend, caller: Caller, project_id: str, body: TrainRequest) -> JobView:
    """Makes a model version that is kept. The job is done once a promoted model is in use."""
    return service.train(backend, caller, project_id, body)


@routes.admin.post("/projects/{project_id}/predict")
async def predict(
    backend: TheBackend, caller: Caller, project_id: str, form: Annotated[PredictUpload, File()]
) -> Predictions:
    """The files do not join the pool. 409 with no model, 503 with no worker."""
    return await service.predict(backend, caller, project_id, form.files)
