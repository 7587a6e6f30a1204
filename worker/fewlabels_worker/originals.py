"""Reading a project's image files."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import select

from fewlabels_core.originals import read_original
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
    return [partial(read_original, run.backend.blobs, image) for image in images]
