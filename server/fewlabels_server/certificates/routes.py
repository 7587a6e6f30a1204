from typing import Annotated

from fastapi import Query

from fewlabels_server.access import Caller, Routers, TheBackend
from fewlabels_server.certificates import service
from fewlabels_server.certificates.schemas import CertificateView, Draw, NewCertificate, Prospect, Target
from fewlabels_server.schemas import Page, Paging

routes = Routers("certificates")


@routes.admin.get("/projects/{project_id}/certificates/forecast")
def forecast_certificate(
    backend: TheBackend, project_id: str, target: Annotated[Target, Query()]
) -> Prospect:
    """What a try would cost now. Looking spends nothing."""
    return service.prospect(backend, project_id, target)


@routes.admin.post("/projects/{project_id}/certificates", status_code=201)
def start_certificate(
    backend: TheBackend, caller: Caller, project_id: str, body: NewCertificate
) -> CertificateView:
    """Freezes the model in use, and puts a random sample of its answers at the front of the queue."""
    return service.create(backend, caller, project_id, body)


@routes.admin.get("/projects/{project_id}/certificates")
def list_certificates(backend: TheBackend, project_id: str, paging: Paging) -> Page[CertificateView]:
    """Every try, newest first."""
    return service.list_all(backend, project_id, paging)


@routes.admin.get("/certificates/{certificate_id}")
def get_certificate(backend: TheBackend, certificate_id: str) -> CertificateView:
    return service.get(backend, certificate_id)


@routes.admin.get("/certificates/{certificate_id}/sample")
def get_certificate_sample(backend: TheBackend, certificate_id: str) -> Page[Draw]:
    """The checked images, in the order drawn."""
    return service.get_sample(backend, certificate_id)


@routes.admin.post("/certificates/{certificate_id}/cancel")
def cancel_certificate(backend: TheBackend, certificate_id: str) -> CertificateView:
    return service.cancel(backend, certificate_id)


@routes.admin.post("/certificates/{certificate_id}/accept")
def accept_certificate(backend: TheBackend, certificate_id: str) -> CertificateView:
    """Grants the labels of a `qualified` certificate, which then never reads as clean."""
    return service.accept(backend, certificate_id)


@routes.admin.post("/certificates/{certificate_id}/revoke")
def revoke_certificate(backend: TheBackend, certificate_id: str) -> CertificateView:
    """Its machine labels are gone at once. People's labels stay."""
    return service.revoke(backend, certificate_id)
