"""Finding an image and its file, in the storage or where it was indexed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import original_key
from fewlabels_core.errors import NotFound
from fewlabels_core.linked.files import reachable_folder, real_path
from fewlabels_core.linked.folders import hash_of
from fewlabels_core.tables import Image, LinkedFile, Project
from fewlabels_core.tables.images import LinkState


class Original(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def sha256(self) -> str: ...
    @property
    def byte_size(self) -> int: ...


class FileGone(NotFound):
    """An image that is indexed in place has no file any more."""

    def __init__(self, image: Original, states: Mapping[str, LinkState]) -> None:
        fate = (
            "has changed since it was indexed"
            if "changed" in states.values()
            else "is missing from its folder"
        )
        super().__init__(f"The file of {image.name!r} {fate}. Its label is kept.")
        self.states = [(image.id, path, state) for path, state in states.items()]


def get_image(session: Session, image_id: str) -> Image:
    image = session.scalar(select(Image).join(Project).where(Image.id == image_id, ~Project.deleted))
    if image is None:
        raise NotFound(f"There is no image with the id {image_id!r}.")
    return image


def read_original(backend: Backend, image: Original) -> bytes:
    try:
        return backend.blobs.read(original_key(image.sha256))
    except FileNotFoundError:
        return _linked_path(backend, image).read_bytes()


def original_path(backend: Backend, image: Original) -> Path:
    path = backend.blobs.path(original_key(image.sha256))
    return path if path.exists() else _linked_path(backend, image)


def _linked_path(backend: Backend, image: Original) -> Path:
    with backend.read() as session:
        own = select(LinkedFile, Project.linked_folder).join(Project).where(LinkedFile.image_id == image.id)
        links = [(link, folder) for link, folder in session.execute(own) if folder]
    if not links:
        raise NotFound(f"The file of {image.name!r} is missing from the storage. Upload it again.")
    states: dict[str, LinkState] = {}
    for link, folder in links:
        path, states[link.path] = real_path(folder) / real_path(link.path), "missing"
        if os.access(path, os.R_OK):
            facts = path.stat()
            is_untouched = facts.st_mtime_ns == link.modified_ns and link.state != "changed"
            if facts.st_size == image.byte_size and (is_untouched or hash_of(path) == image.sha256):
                return path
            states[link.path] = "changed"
    reachable_folder(links[0][1])
    raise FileGone(image, states)
