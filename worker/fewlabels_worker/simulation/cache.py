"""Embeddings kept between simulations, by encoder version and content."""

import logging
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from fewlabels_core.errors import InvalidInput, Unavailable
from fewlabels_core.settings import Settings
from fewlabels_ml.blocks import BLOCKS_TAG
from fewlabels_ml.devices import choose_device
from fewlabels_ml.encoders import Encoder, EncoderUnavailable
from fewlabels_ml.networks import load_pretrained
from fewlabels_worker.embedding import embed_files
from fewlabels_worker.runtime.decoders import Reader

log = logging.getLogger(__name__)
Item = TypeVar("Item")
# An interrupted run loses no more than this many items.
_CHUNK = 1000


class EmbeddingCache:
    def __init__(self, settings: Settings, input_size: int | None = None) -> None:
        self.settings, self._input_size = settings, input_size

    @cached_property
    def device(self) -> str:
        try:
            return str(choose_device(self.settings.device))
        except ValueError as error:
            raise InvalidInput(f"FEWLABELS_DEVICE: {error}.") from error

    def embed(self, images: Sequence[tuple[str, Reader]]) -> NDArray[np.float16]:
        """Each image is its SHA-256 in hexadecimal, and a way to read it."""
        return self._images.embed(images, partial(embed_files, self._encoder, blocks=None), "images")

    def of_version(self, version: str) -> "KnownEmbeddings":
        return KnownEmbeddings(self.settings.cache_dir / "embeddings" / (version + BLOCKS_TAG))

    @cached_property
    def _encoder(self) -> Encoder:
        settings = self.settings
        try:
            return load_pretrained(settings.encoder, settings.cache_dir, self.device, self._input_size)
        except EncoderUnavailable as error:
            raise Unavailable(f"{error} FEWLABELS_ENCODER can name a folder that holds the model.") from error

    @cached_property
    def _images(self) -> "KnownEmbeddings":
        return self.of_version(self._encoder.version)


class KnownEmbeddings:
    """One encoder's."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._known = folder, dict[str, NDArray[np.float16]]()
        for path in sorted(folder.glob("*.safetensors")):
            try:
                stored = load_file(path)
            except (SafetensorError, OSError) as error:
                log.warning("Passed over the damaged cache file %s: %s", path, error)
                continue
            hashes = (digest.tobytes().hex() for digest in stored["sha256"])
            self._known.update(zip(hashes, stored["embeddings"], strict=True))

    def embed(
        self,
        items: Sequence[tuple[str, Item]],
        compute: Callable[[Sequence[Item]], NDArray[np.float16]],
        noun: str,
    ) -> NDArray[np.float16]:
        """Each item comes after its SHA-256. Only those that are not known are computed."""
        missing = [(sha256, item) for sha256, item in dict(items).items() if sha256 not in self._known]
        for start in range(0, len(missing), _CHUNK):
            log.info("Embedding: %d of %d %s done", start, len(missing), noun)
            hashes, contents = zip(*missing[start : start + _CHUNK], strict=True)
            embeddings = compute(contents)
            self._known.update(zip(hashes, embeddings, strict=True))
            self._store(hashes, embeddings)
        return np.stack([self._known[sha256] for sha256, _ in items])

    def _store(self, hashes: Sequence[str], embeddings: NDArray[np.float16]) -> None:
        digests = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint8).reshape(len(hashes), -1)
        draft = self._folder / f"{uuid.uuid4().hex}.draft"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            save_file({"sha256": digests, "embeddings": embeddings}, draft)
            draft.rename(draft.with_suffix(".safetensors"))
        except (SafetensorError, OSError) as error:
            log.warning("Could not cache embeddings in %s: %s", self._folder, error)
