"""The encoders of texts that a worker keeps loaded between jobs."""

from functools import lru_cache, partial
from pathlib import PurePosixPath

from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.errors import Unavailable
from fewlabels_core.projects.encoders import fitted_key
from fewlabels_core.projects.framing import WHOLE
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.text.encoder import text_encoder
from fewlabels_ml.text.loading import load_text_encoder, load_text_network
from fewlabels_worker.embedding import PART_NAMES, NoEncoder
from fewlabels_worker.embedding.pool_encoders import read_pool_encoder
from fewlabels_worker.embedding.text_embedder import TextEmbedder
from fewlabels_worker.runtime.resources import Resources


class TextEncoders:
    def __init__(self, resources: Resources) -> None:
        self._resources, self._settings = resources, resources.backend.settings
        self._pretrained = lru_cache(maxsize=len(PART_NAMES))(self._load_pretrained)
        self._fitted = lru_cache(maxsize=len(PART_NAMES))(self._load_fitted)

    def named(self, name: str) -> TextEmbedder | None:
        """By the name that a project has for it. None if that is no encoder of texts."""
        if name in POOL_ENCODERS:
            raise Unavailable(f"The encoder {name} is being fitted on the pool. Try again shortly.")
        if key := fitted_key(name):
            return self._fitted(key)
        source = self._settings.offered_text_encoders.get(name)
        return self._pretrained(source) if source else None

    def _load_fitted(self, key: str) -> TextEmbedder:
        network = partial(read_pool_encoder, self._resources.backend.blobs, key)
        encoder = text_encoder(network(), f"pool-{PurePosixPath(key).stem}", self._resources.device)
        return TextEmbedder(encoder, WHOLE, encoder.version, network=network)

    def _load_pretrained(self, source: str) -> TextEmbedder:
        cache = self._settings.cache_dir
        try:
            encoder = load_text_encoder(source, cache, self._resources.device)
        except EncoderUnavailable as error:
            raise NoEncoder(
                f"{error} Labeling works meanwhile. Let the server reach huggingface.co (it tries again "
                "every minute), name a folder with the model in its settings, or choose an encoder that "
                "needs no download, such as tfidf."
            ) from error
        network = partial(load_text_network, source, cache)
        return TextEmbedder(encoder, WHOLE, encoder.version, source=source, network=network)
