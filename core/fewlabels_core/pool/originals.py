"""Finding an image and its file, in the storage or where it was indexed. Only bytes with its hash count."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import NotFound, existing
from fewlabels_core.pool.linked.places import Folder, real_name, stored_folder
from fewlabels_core.storage import original_key
from fewlabels_core.storage.integrity import intact_path, suppress_loss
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


class PoolImage(NamedTuple):
    """What embedding needs of an image's row, at a fraction of the cost of loading and pickling that."""

    id: str
    number: int
    name: str
    sha256: str
    byte_size: int
    width: int
    height: int
    random_key: float
    own_key: float | None
    missing: bool
    media_type: str


class FileGone(NotFound):
    """No file has an image's bytes any more. `states` are those of its files in a linked folder."""

    def __init__(self, image: Original, fate: str, states: Mapping[str, LinkState]) -> None:
        super().__init__(f"The file of {image.name!r} {fate}. Its label is kept.")
        self.image = image
        self.states = [(image.id, path, state) for path, state in states.items()]


class Linked(NamedTuple):
    # As its row has it.
    link: str
    folder: Folder
    data: bytes


def get_image(session: Session, image_id: str) -> Image:
    image = session.scalar(select(Image).join(Project).where(Image.id == image_id, ~Project.deleted))
    return existing(image, "image", image_id)


def read_original(backend: Backend, image: Original) -> bytes:
    return read_stored(backend, image.sha256) or linked_file(backend, image).data


def original_path(backend: Backend, image: Original) -> Path:
    if path := intact_path(backend.blobs, original_key(image.sha256)):
        return path
    linked = linked_file(backend, image)
    return linked.folder.path(real_name(linked.link))


def read_stored(backend: Backend, sha256: str) -> bytes | None:
    """None unless the storage holds these very bytes."""
    with suppress_loss():
        if hashlib.sha256(data := backend.blobs.read(original_key(sha256))).hexdigest() == sha256:
            return data
    return None


def linked_file(backend: Backend, image: Original) -> Linked:
    """For an image of which the storage has no good copy."""
    with backend.read() as session:
        own = select(LinkedFile, Project.linked_folder).join(Project).where(LinkedFile.image_id == image.id)
        links = [(link.path, folder) for link, folder in session.execute(own) if folder]
    if not links:
        is_stored = backend.blobs.exists(original_key(image.sha256))
        fate = "is damaged" if is_stored else "is missing from the storage"
        raise FileGone(image, f"{fate}. Upload it again", {})
    states: dict[str, LinkState] = {}
    folder = stored_folder(backend.settings, links[0][1])
    for link, _ in links:
        facts = folder.facts(name := real_name(link))
        if facts and facts.size == image.byte_size and (data := folder.read_if(name, image.sha256)):
            return Linked(link, folder, data)
        states[link] = "changed" if facts else "missing"
    folder.require()
    fate = (
        "has changed since it was indexed" if "changed" in states.values() else "is missing from its folder"
    )
    raise FileGone(image, fate, states)
