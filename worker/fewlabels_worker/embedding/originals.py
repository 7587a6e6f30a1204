"""Reading a project's image files, or its texts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from fewlabels_core.media.stretch import Stretches
from fewlabels_core.pool.missing import gone_among, mark_gone
from fewlabels_core.pool.originals import FileGone, PoolImage
from fewlabels_core.pool.renditions import working_copy
from fewlabels_core.pool.texts import TEXT_TYPE, texts_by_id
from fewlabels_core.projects.framing import USUAL_INPUT_SIZE
from fewlabels_core.tables import Image
from fewlabels_ml.blocks import Embeddings
from fewlabels_worker.embedding import Embedder
from fewlabels_worker.embedding.reuse import Reusable
from fewlabels_worker.embedding.text_embedder import readers_for
from fewlabels_worker.runtime.decoders import Reader
from fewlabels_worker.runtime.run import Run

Result = TypeVar("Result")
Row = TypeVar("Row", bound=Image | PoolImage)


def images_by_number(run: Run, numbers: Sequence[int]) -> list[PoolImage]:
    """In the order given. At most a few thousand at a time."""
    with run.backend.read() as session:
        columns = select(*(getattr(Image, name) for name in PoolImage._fields))
        rows = session.execute(columns.where(Image.project_id == run.project_id, Image.number.in_(numbers)))
        found = {image.number: image for image in map(PoolImage._make, rows)}
    return [found[number] for number in numbers]


def readers_of(run: Run, images: Sequence[Row], at_least: int, stretches: Stretches) -> list[Reader]:
    """A large picture comes reduced, to sides of no less than `at_least`."""
    if images and images[0].media_type == TEXT_TYPE:
        with run.backend.read() as session:
            texts = texts_by_id(session, [image.id for image in images])
        return readers_for([texts[image.id] for image in images])
    # The copy made at the import serves every smaller need too.
    side = max(at_least, USUAL_INPUT_SIZE)
    return [partial(working_copy, run.backend, image, side, stretches) for image in images]


def with_files(
    run: Run, images: Sequence[Row], work: Callable[[list[Row]], Result]
) -> tuple[list[Row], Result]:
    """Does the work on those whose file is whole. The others are marked as missing."""
    present = [image for image in images if not image.missing]
    with suppress(FileGone):
        return present, run.gently(work, present)
    gone = mark_missing(run, present)
    return with_files(run, [image for image in present if image.id not in gone], work)


def mark_missing(run: Run, images: Sequence[Row]) -> set[str]:
    """Reads their files, and returns the ids of those that have no good one."""
    faults = gone_among(run.backend, images)
    mark_gone(run.backend, faults)
    return {gone.image.id for gone in faults}


def embed_images(
    run: Run, embedder: Embedder, images: Sequence[Row], reusable: Reusable | None = None
) -> tuple[list[Row], Embeddings]:
    """Leaves out those that lack a file or a vector which it needs."""
    images = [image for image in images if embedder.can_embed(image.number)]

    def known(some: Sequence[Row]) -> dict[str, NDArray[np.float16]]:
        numbers = [image.number for image in some]
        return (reusable.of(numbers) if reusable else {}) | embedder.looked_up(numbers)

    def embed(some: Sequence[Row]) -> Embeddings:
        readers = readers_of(run, some, embedder.source_side, embedder.framing.stretches)
        return embedder.embed(readers, run.resources.decoders, known(some))

    if known(images).keys() >= embedder.parts.keys():
        return images, run.gently(embed, images)
    return with_files(run, images, embed)
