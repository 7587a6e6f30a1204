from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.reading import service
from fewlabels_server.reading.schemas import ExplanationView, TextView

routes = Routers("reading")


@routes.member.get("/images/{image_id}/text")
def get_text(backend: TheBackend, caller: Caller, image_id: str) -> TextView:
    """An item of a text project, whole. Only admins are shown a removed one."""
    return service.get_text(backend, caller, image_id)


@routes.member.get("/images/{image_id}/explanation")
async def explain(backend: TheBackend, caller: Caller, image_id: str, class_id: str) -> ExplanationView:
    """How much each word speaks for the class, by what the model says without it.

    For a text that you have leased with a suggestion; for admins also any other that awaits no blind answer.
    409 otherwise, and 503 with no worker.
    """
    return await service.explain(backend, caller, image_id, class_id)
