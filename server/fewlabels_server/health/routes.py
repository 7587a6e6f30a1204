from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from fewlabels_server.access import TheBackend
from fewlabels_server.health import service
from fewlabels_server.health.service import Readiness

# At the root, where probes and scrapers look.
router = APIRouter(tags=["health"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(backend: TheBackend) -> Readiness:
    """503 unless the database and the file storage answer. Labeling needs neither broker nor worker."""
    return service.readiness(backend)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(backend: TheBackend, request: Request) -> Response:
    """For Prometheus. Takes FEWLABELS_METRICS_TOKEN or an admin's token."""
    return Response(service.metrics(backend, request), media_type=CONTENT_TYPE_LATEST)
