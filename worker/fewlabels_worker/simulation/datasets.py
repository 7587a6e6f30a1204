"""A labeled data set on disk, as arrays."""

import hashlib
import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.errors import BadImage, InvalidInput
from fewlabels_core.media.decoding import decode_image, inspect_image
from fewlabels_core.media.stretch import SAMPLE_SIZE, BandStatistics, Stretches, find_stretch, tag_of
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.settings import load_settings
from fewlabels_core.text.printable import printable
from fewlabels_ml.blocks import Embeddings
from fewlabels_worker.runtime.decoders import Reader
from fewlabels_worker.simulation.cache import EmbeddingCache
from fewlabels_worker.simulation.listings import Listing, Names, in_folders, listings_of
from fewlabels_worker.simulation.texts import embed_texts

log = logging.getLogger(__name__)
# In place of a class index: the annotator answers "none of these".
JUNK = -1


@dataclass(frozen=True)
class Split:
    embeddings: Embeddings
    # A class or JUNK for each. With several labels an image, int8 [images, classes] of 1 and 0.
    classes: NDArray[Any]
    # None for images.
    texts: list[str] | None = None

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, rows: NDArray[np.int64]) -> "Split":
        texts = self.texts and [self.texts[row] for row in rows]
        return Split(self.embeddings[rows], self.classes[rows], texts)


@dataclass(frozen=True)
class Dataset:
    class_names: list[str]
    pool: Split
    test: Split
    # In a pool of texts, by row: the class that the class names suggest.
    name_guesses: NDArray[np.int64] | None = None

    @property
    def is_multi_label(self) -> bool:
        return self.pool.classes.ndim == 2

    @property
    def noun(self) -> str:
        return "images" if self.pool.texts is None else "texts"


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


def load_dataset(
    root: Path, cache: EmbeddingCache | None = None, text_encoders: Sequence[str] = ()
) -> Dataset:
    """`root` holds class folders or tables. Only what the cache lacks is embedded."""
    pool, test = listings_of(root, "pool", "test")
    if pool.is_text != test.is_text:
        raise InvalidInput(
            f"Only one of {pool.source} and {test.source} holds texts. Both need the same kind."
        )
    if pool.is_multi_label != test.is_multi_label:
        raise InvalidInput(
            f"Only one of {pool.source} and {test.source} has the column labels. Both need it."
        )
    if not test.is_multi_label:  # accuracy is of images that have a class
        test = test._replace(classes={path: names for path, names in test.classes.items() if names})
    return _embedded([pool, test], cache, text_encoders)


def load_pool(root: Path, cache: EmbeddingCache | None = None, text_encoders: Sequence[str] = ()) -> Dataset:
    """Without test images."""
    return _embedded(listings_of(root, "pool"), cache, text_encoders)


def _embedded(listings: list[Listing], cache: EmbeddingCache | None, text_encoders: Sequence[str]) -> Dataset:
    """The first is the pool."""
    cache = cache or EmbeddingCache(load_settings())
    if listings[0].is_text:
        return _embedded_texts(listings, cache, text_encoders)
    parts = [_distinct_images(listing) for listing in listings]
    names = sorted({name for files in parts for file in files for name in file.class_names})
    stretches, several = _stretches(parts[0]), listings[0].is_multi_label
    return _dataset(names, [embed_split(files, names, cache, stretches, several) for files in parts])


def _embedded_texts(listings: list[Listing], cache: EmbeddingCache, encoders: Sequence[str]) -> Dataset:
    """Ordered by content, as images are."""
    named = [{name for own in listing.classes.values() for name in own} for listing in listings]
    for listing, own in zip(listings, named, strict=True):
        if not own:
            raise InvalidInput(f"{listing.source} holds no texts that have a label.")
    names, in_pool = sorted(set().union(*named)), sorted(named[0])
    pool, *others = parts = [sorted(map(str, listing.classes), key=text_hash) for listing in listings]
    test = [text for part in others for text in part]
    embeddings, guesses = embed_texts(pool, test, in_pool, cache, encoders)
    splits = [
        Split(own, _classes([listing.classes[text] for text in texts], names, listing.is_multi_label), texts)
        for listing, texts, own in zip(listings, parts, np.split(embeddings, [len(pool)]), strict=False)
    ]
    return _dataset(names, splits, np.array(list(map(names.index, in_pool)))[guesses])


def _dataset(names: list[str], splits: list[Split], name_guesses: NDArray[np.int64] | None = None) -> Dataset:
    pool, *test = splits
    return Dataset(names, pool, test[0] if test else pool.take(np.empty(0, np.int64)), name_guesses)


def embed_split(
    files: list[LabeledFile],
    class_names: list[str],
    cache: EmbeddingCache,
    stretches: Stretches = (),
    is_multi_label: bool = False,
) -> Split:
    embeddings = cache.embed([_as_shown(file, stretches) for file in files])
    return Split(embeddings, _classes([file.class_names for file in files], class_names, is_multi_label))


def _classes(named: list[Names], class_names: list[str], is_multi_label: bool) -> NDArray[Any]:
    if is_multi_label:
        return np.array([[name in own for name in class_names] for own in named], np.int8)
    index = {name: position for position, name in enumerate(class_names)}
    return np.array([index[own[0]] if own else JUNK for own in named], np.int64)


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
    for path, class_names in sorted((Path(path), own) for path, own in listing.classes.items()):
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
