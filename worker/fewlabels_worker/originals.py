"""Reading a project's image files."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import select

from fewlabels_core.blobs import original_key
from fewlabels_core.errors import NotFound
from fewlabels_core.tables import Image
from fewlabels_worker.embedding import Reader
from fewlabels_worker.run import Run


def images_by_number(run: Run, numbers: Sequence[int]) -> list[Image]:
    """In the order given. At most a few thousand at a time."""
    with run.backend.read() as session:
        wanted = select(Image).where(Image.project_id == run.project_id, Image.number.in_(numbers))
        found = {image.number: image for image in session.scalars(wanted)}
    return [found[number] for number in numbers]


def readers_of(run: Run, images: Sequence[Image]) -> list[Reader]:
    return [partial(_read, run, image) for image in images]


def _read(run: Run, image: Image) -> bytes:
    try:
        return run.backend.blobs.read(original_key(image.sha256))
    except FileNotFoundError:
        raise NotFound(
            f"The file of {image.name!r} is missing from the data folder. Upload it again."
        ) from None
