from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import File, Query, Request, Response
from fastapi.responses import FileResponse

from fewlabels_core.media.stretch import tag_of
from fewlabels_core.pool.renditions import DISPLAY_SIDE, SMALL_DISPLAY_SIDE, THUMBNAIL_SIDE, ZOOM_SIDE
from fewlabels_core.text.paths import shortened
from fewlabels_server.access import Caller, CallerLimits, Routers, TheBackend
from fewlabels_server.access.downloads import attachment
from fewlabels_server.access.scopes import TokenLimits
from fewlabels_server.images import refusals, schemas, service
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.projects.schemas import FramingOptions
from fewlabels_server.schemas import Paging

routes = Routers("images")
_PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/*": {}}}}
_ORIGINAL: dict[int | str, dict[str, Any]] = {200: {"content": {"image/*": {}, "text/plain": {}}}}
# A browser's cache outlasts signing out, so what annotators may not have goes without this.
_UNCHANGING = {"Cache-Control": "private, max-age=86400, immutable"}
_Tag = Annotated[str, Query(description="Ignored. The project's `stretch_tag` here keeps caches fresh.")]


class ModelViewOptions(FramingOptions):
    v: _Tag = ""


def _require_label_scope(limits: TokenLimits | None, upload: schemas.Upload) -> None:
    if limits and upload.labels_from_folders:
        limits.require("label")


@routes.admin.post("/projects/{project_id}/images", status_code=201)
def upload_images(
    backend: TheBackend,
    caller: Caller,
    limits: CallerLimits,
    project_id: str,
    form: Annotated[schemas.ImageUpload, File()],
) -> schemas.UploadResults:
    """One result for each file, in order. A bad file is refused and the rest goes in."""
    _require_label_scope(limits, form)
    return service.upload_images(backend, caller, project_id, form)


@routes.admin.post("/projects/{project_id}/images/offer")
def offer_images(
    backend: TheBackend, caller: Caller, limits: CallerLimits, project_id: str, body: schemas.Offer
) -> schemas.OfferResults:
    """Takes files that the pool already has by their hash, as if they had been uploaded again."""
    _require_label_scope(limits, body)
    return service.offer_images(backend, caller, project_id, body)


@routes.admin.get("/limits")
def get_limits(backend: TheBackend) -> schemas.Limits:
    """The limits on uploads that are in force."""
    return schemas.Limits.model_validate(backend.settings)


@routes.admin.post("/projects/{project_id}/archives", status_code=202)
def upload_archive(
    backend: TheBackend,
    caller: Caller,
    limits: CallerLimits,
    project_id: str,
    form: Annotated[schemas.ArchiveUpload, File()],
) -> JobView:
    """The job's result counts the files by status and lists the problems."""
    _require_label_scope(limits, form)
    return service.upload_archive(backend, caller, project_id, form)


@routes.admin.get("/projects/{project_id}/refused-files")
def list_refused_files(backend: TheBackend, project_id: str, paging: Paging) -> schemas.RefusedFiles:
    """Of all uploads and imports, newest first. A file leaves the list when one of its name goes in."""
    return refusals.list_refused(backend, project_id, paging)


@routes.admin.post("/projects/{project_id}/refused-files", status_code=204)
def add_refused_files(backend: TheBackend, project_id: str, body: schemas.UnsentFiles) -> None:
    """Lists files that an uploader could not send, such as unreadable ones."""
    refusals.add_refused(backend, project_id, body)


@routes.admin.delete("/projects/{project_id}/refused-files", status_code=204)
def clear_refused_files(backend: TheBackend, project_id: str) -> None:
    refusals.clear_refused(backend, project_id)


@routes.member.get("/images/{image_id}/display", response_class=Response, responses=_PICTURE)
def display(
    request: Request,
    backend: TheBackend,
    caller: Caller,
    image_id: str,
    full: Annotated[bool, Query(description=f"Up to {ZOOM_SIDE} pixels a side, not {DISPLAY_SIDE}")] = False,
    small: Annotated[bool, Query(description=f"Up to {SMALL_DISPLAY_SIDE}, unless `full` is set")] = False,
    v: _Tag = "",
) -> Response:
    """Upright, in sRGB, without metadata. Only admins are shown a removed image."""
    side = ZOOM_SIDE if full else SMALL_DISPLAY_SIDE if small else DISPLAY_SIDE
    return _rendition(request, backend, caller, image_id, side)


@routes.member.get("/images/{image_id}/thumbnail", response_class=Response, responses=_PICTURE)
def thumbnail(request: Request, backend: TheBackend, caller: Caller, image_id: str, v: _Tag = "") -> Response:
    """The same pixels, at up to 256 a side."""
    return _rendition(request, backend, caller, image_id, THUMBNAIL_SIDE)


def _rendition(request: Request, backend: TheBackend, caller: Caller, image_id: str, side: int) -> Response:
    shown = service.shown_image(backend, caller, image_id)
    return _cacheable(request, shown, partial(service.rendition, backend, caller, shown, side))


def _cacheable(request: Request, shown: service.Shown, make: Callable[[], tuple[bytes, str]]) -> Response:
    headers = {} if shown.image.state == "removed" else _UNCHANGING
    if headers and shown.may_change:
        headers = {
            "Cache-Control": "private, no-cache",
            "ETag": f'"{shown.image.id}{tag_of(shown.stretches)}"',
        }
        if headers["ETag"] in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
    data, media_type = make()
    return Response(data, headers=headers, media_type=media_type)


@routes.admin.get("/images/{image_id}/model-view", response_class=Response, responses=_PICTURE)
def model_view(
    request: Request,
    backend: TheBackend,
    caller: Caller,
    image_id: str,
    framing: Annotated[ModelViewOptions, Query()],
) -> Response:
    """What the encoder would be given under this framing: each tile, pixel for pixel."""
    shown = service.shown_image(backend, caller, image_id)
    return _cacheable(
        request, shown, lambda: (service.model_view(backend, shown, framing.whole()), "image/jpeg")
    )


@routes.admin.get("/images/{image_id}/original", response_class=Response, responses=_ORIGINAL)
def original(backend: TheBackend, image_id: str) -> Response:
    """The bytes as they were uploaded, with their metadata. A text comes as a `.txt` file in UTF-8."""
    image, found = service.original(backend, image_id)
    name = image.name.rpartition("/")[2]
    if isinstance(found, str):
        # Under a name such as `x.html`, the saved file would run what the text says.
        headers = attachment(f"{shortened(name.removesuffix('.txt')) or 'text'}.txt")
        return Response(found, media_type=image.media_type, headers=headers)
    return FileResponse(found, media_type=image.media_type, filename=name)
