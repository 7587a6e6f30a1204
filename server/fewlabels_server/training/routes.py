from typing import Annotated

from fastapi import Query, Response

from fewlabels_core.tables.project_parts import IMAGE, Media
from fewlabels_core.training.methods import METHODS_FOR
from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page
from fewlabels_server.training import service
from fewlabels_server.training.schemas import MethodView, TrainingView, TrainRequest

routes = Routers("training")


@routes.admin.get("/methods")
def list_methods(media: Media = IMAGE) -> Page[MethodView]:
    """Those that a project of this medium can use."""
    methods = METHODS_FOR[media]
    return Page(items=[MethodView(name=name, **about._asdict()) for name, about in methods.items()])


@routes.admin.post("/projects/{project_id}/train", status_code=202)
def train(backend: TheBackend, caller: Caller, project_id: str, body: TrainRequest) -> JobView:
    """Makes a model version that is kept. The job is done once a promoted model is in use."""
    return service.train(backend, caller, project_id, body)


@routes.admin.get("/projects/{project_id}/training")
def get_training(backend: TheBackend, project_id: str) -> TrainingView:
    """The backbones, and the cost of automatic training."""
    return service.describe(backend, project_id)


@routes.admin.get(
    "/projects/{project_id}/augmentation-preview",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
async def preview_augmentation(
    backend: TheBackend, caller: Caller, project_id: str, seed: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    """A row for each of a few images: the image, then versions of it that training may see."""
    picture = await service.preview(backend, caller, project_id, seed)
    return Response(picture, headers={"Cache-Control": "no-store"}, media_type="image/jpeg")
