"""Texts embedded as a project would, by the encoders that it could choose."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.catalog import POOL_ENCODERS, TEXT_ENCODERS
from fewlabels_core.errors import InvalidInput, Unavailable
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.settings import MULTILINGUAL, SENTENCE
from fewlabels_ml.blocks import Embeddings, side_by_side
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.text.encoder import TextEncoder, text_encoder
from fewlabels_ml.text.loading import load_text_encoder
from fewlabels_ml.text.zero_shot import zero_shot
from fewlabels_worker.embedding import PART_NAMES
from fewlabels_worker.simulation.cache import EmbeddingCache

log = logging.getLogger(__name__)


def embed_texts(
    pool: Sequence[str],
    test: Sequence[str],
    class_names: Sequence[str],
    cache: EmbeddingCache,
    encoders: Sequence[str],
) -> tuple[Embeddings, NDArray[np.int64]]:
    """The pool's embeddings, then the test texts'; and the class that the names give each text of the pool.

    An encoder is a project's name for one, or any model's.
    """
    names = list(dict.fromkeys(encoders or TEXT_ENCODERS))
    if len(names) > len(PART_NAMES):
        raise InvalidInput(f"Choose at most {len(PART_NAMES)} encoders, as a project can.")
    try:
        parts = {name: _embedded(name, pool, test, cache) for name in names}
    except EncoderUnavailable as error:
        offered = ", ".join([*cache.settings.offered_text_encoders, *POOL_ENCODERS])
        raise Unavailable(
            f"{error} --encoder takes a model's name or folder, or one of {offered}."
        ) from error
    reader, own = parts[min(names, key=lambda name: name not in (SENTENCE, MULTILINGUAL))]
    by_part = {part: each for part, (_, each) in zip(PART_NAMES, parts.values(), strict=False)}
    return side_by_side(by_part), zero_shot(reader, class_names, own[: len(pool)])[0]


def _embedded(
    name: str, pool: Sequence[str], test: Sequence[str], cache: EmbeddingCache
) -> tuple[TextEncoder, NDArray[np.float16]]:
    if name in POOL_ENCODERS:
        from fewlabels_ml.text.from_pool import fit_on_pool  # its libraries are slow to import

        log.info("Fitting %s on the pool", name)
        encoder = text_encoder(fit_on_pool(name, pool, 0, cache.device), name, cache.device)
        return encoder, encoder.embed([*pool, *test])
    source = cache.settings.offered_text_encoders.get(name, name)
    encoder = load_text_encoder(source, cache.settings.cache_dir, cache.device)
    items = [(text_hash(text), text) for text in (*pool, *test)]
    return encoder, cache.of_version(encoder.version).embed(items, encoder.embed, "texts")
