"""A labeled data set on disk, as arrays."""

import hashlib
import io
import logging
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.errors import BadImage, InvalidInput
from fewlabels_core.media.decoding import decode_image, inspect_image
from fewlabels_core.media.stretch import SAMPLE_SIZE, BandStatistics, Stretches, find_stretch, tag_of
from fewlabels_core.settings import load_settings
from fewlabels_core.text.printable import printable
from fewlabels_worker.runtime.decoders import Reader
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.listings import Listing, in_folders, listings_of

log = logging.getLogger(__name__)
# In place of a class index: the annotator answers "none of these".
JUNK = -1


@dataclass(frozen=True)
class Split:
    embeddings: NDArray[np.float16]
    # A class or JUNK for each. With several labels an image, int8 [images, classes] of 1 and 0.
    classes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, rows: NDArray[np.int64]) -> "Split":
        return Split(self.embeddings[rows], self.classes[rows])


@dataclass(frozen=True)
class Dataset:
    class_names: list[str]
    pool: Split
    test: Split

    @property
    def is_multi_label(self) -> bool:
        return self.pool.classes.ndim == 2


@dataclass(frozen=True, order=True)
class LabeledFile:
    sha256: str
    path: Path
    class_names: tuple[str, ...]
    bands: BandStatistics | None = field(default=None, compare=False)

    @property
    def class_name(self) -> str:
        [name] = self.class_names
        return name


def load_dataset(root: Path, cache: EmbeddingCache | None = None) -> Dataset:
    """`root` holds class folders or tables. Only what the cache lacks is embedded."""
    pool, test = listings_of(root, "pool", "test")
    if pool.is_multi_label != test.is_multi_label:
        raise InvalidInput(
            f"Only one of {pool.source} and {test.source} has the column labels. Both need it."
        )
    if not test.is_multi_label:  # accuracy is of images that have a class
        test = test._replace(classes={path: names for path, names in test.classes.items() if names})
    names, splits = _embedded([pool, test], cache)
    return Dataset(names, *splits)


def load_pool(root: Path, cache: EmbeddingCache | None = None) -> Dataset:
    """Without test images."""
    names, [pool] = _embedded(listings_of(root, "pool"), cache)
    return Dataset(names, pool, pool.take(np.empty(0, np.int64)))


def _embedded(listings: list[Listing], cache: EmbeddingCache | None) -> tuple[list[str], list[Split]]:
    """The first is the pool."""
    parts = [_distinct_images(listing) for listing in listings]
    names = sorted({name for files in parts for file in files for name in file.class_names})
    cache, stretches = cache or EmbeddingCache(load_settings()), _stretches(parts[0])
    return names, [embed_split(files, names, cache, stretches, listings[0].is_multi_label) for files in parts]


def embed_split(
    files: list[LabeledFile],
    class_names: list[str],
    cache: EmbeddingCache,
    stretches: Stretches = (),
    is_multi_label: bool = False,
) -> Split:
    embeddings = cache.embed([_as_shown(file, stretches) for file in files])
    if is_multi_label:
        marks = [[name in file.class_names for name in class_names] for file in files]
        return Split(embeddings, np.array(marks, np.int8))
    index = {name: position for position, name in enumerate(class_names)}
    classes = [index[file.class_name] if file.class_names else JUNK for file in files]
    return Split(embeddings, np.array(classes, np.int64))


def _stretches(pool: list[LabeledFile]) -> Stretches:
    """As a project would find them."""
    deep = [file.bands for file in pool if file.bands]
    layouts = sorted({bands.layout for bands in deep})
    return tuple(
        find_stretch([each for each in deep if each.layout == layout][:SAMPLE_SIZE]) for layout in layouts
    )


def _as_shown(file: LabeledFile, stretches: Stretches) -> tuple[str, Reader]:
    """The cache knows a picture by a hash, which for a deep image covers its stretch."""
    if not file.bands:
        return file.sha256, file.path.read_bytes
    sha256 = hashlib.sha256(f"{file.sha256}{tag_of(stretches)}".encode()).hexdigest()
    return sha256, partial(_stretched, file.path, stretches)


def _stretched(path: Path, stretches: Stretches) -> bytes:
    decode_image(path.read_bytes(), stretches=stretches).save(encoded := io.BytesIO(), "BMP")
    return encoded.getvalue()


def labeled_files(folder: Path) -> list[LabeledFile]:
    return _distinct_images(in_folders(folder))


def _distinct_images(listing: Listing) -> list[LabeledFile]:
    """Each once, ordered by content, so that no name or folder shows in the order."""
    max_pixels = load_settings().max_image_pixels
    files: dict[str, LabeledFile] = {}
    for path, class_names in sorted(listing.classes.items()):
        try:
            data = path.read_bytes()
            bands = inspect_image(data, max_pixels).bands
        except (BadImage, OSError) as error:
            log.warning("Left out %s: %s", printable(path), error)
            continue
        sha256 = hashlib.sha256(data).hexdigest()
        files.setdefault(sha256, LabeledFile(sha256, path, class_names, bands))
    if not any(file.class_names for file in files.values()):
        where = f"in class folders, such as {listing.source / 'cat' / '1.jpg'}"
        raise InvalidInput(
            f"{listing.source} holds no images {where if listing.source.is_dir() else 'that have a label'}."
        )
    return sorted(files.values())
