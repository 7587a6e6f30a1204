"""Finding an image and its file."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.blobs import BlobStore, original_key
from fewlabels_core.errors import NotFound
from fewlabels_core.tables import Image, Project


def get_image(session: Session, image_id: str) -> Image:
    image = session.scalar(select(Image).join(Project).where(Image.id == image_id, ~Project.deleted))
    if image is None:
        raise NotFound(f"There is no image with the id {image_id!r}.")
    return image


def read_original(blobs: BlobStore, image: Image) -> bytes:
    try:
        return blobs.read(original_key(image.sha256))
    except FileNotFoundError:
        raise missing_file(image) from None


def missing_file(image: Image) -> NotFound:
    return NotFound(f"The file of {image.name!r} is missing from the storage. Upload it again.")
