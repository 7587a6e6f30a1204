"""The encoders that a worker keeps loaded between jobs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any, cast

from fewlabels_core.errors import Conflict
from fewlabels_core.projects.encoders import NETWORK_PREFIX, joined_version, parts_in, vectors_key
from fewlabels_core.projects.framing import USUAL_INPUT_SIZE, WHOLE, Framing
from fewlabels_core.settings import DEFAULT
from fewlabels_core.tables import TrainedNetwork
from fewlabels_ml.blocks import BLOCKS_TAG, MAIN, TRAINED
from fewlabels_ml.encoders import Encoder, EncoderUnavailable
from fewlabels_ml.networks import Adapter, load_pretrained, network_encoder
from fewlabels_ml.text.loading import trained_text_encoder
from fewlabels_ml.text.network import TextNetwork
from fewlabels_worker.embedding import PART_NAMES, Embedder, NoEncoder
from fewlabels_worker.embedding.networks import read_network
from fewlabels_worker.embedding.own_vectors import OwnVectors
from fewlabels_worker.embedding.text_embedder import TextEmbedder
from fewlabels_worker.embedding.text_encoders import TextEncoders
from fewlabels_worker.runtime.resources import Resources
from fewlabels_worker.runtime.tensors import read_torch


class NoLongerOffered(NoEncoder):
    """The operator has taken it off the list."""


class OtherEncoder(Conflict):
    """An adapter cannot read this encoder's embeddings."""


class Encoders:
    def __init__(self, resources: Resources) -> None:
        self._resources, self._backend = resources, resources.backend
        self._others = lru_cache(maxsize=len(PART_NAMES))(self._load)
        self._trained = lru_cache(maxsize=1)(self._load_trained)
        self._texts = TextEncoders(resources)
        # By encoder version.
        self.images_per_second: dict[str, float] = {}

    @cached_property
    def usual(self) -> Encoder:
        return self._load(self._backend.settings.encoder, None)

    def embedder(self, network_id: str | None, framing: Framing, stored: str | None = None) -> Embedder:
        """The framing's encoders, and a trained network beside them.

        `stored` is the version of embeddings that exist. The new ones have its encoders and its blocks.
        """
        if stored and BLOCKS_TAG not in stored:
            framing = replace(framing, encoders=(DEFAULT,))
            if narrow := self._two_blocks(network_id, framing, stored):
                return narrow
        names = list(parts_in(stored)) if stored and BLOCKS_TAG in stored else framing.encoders
        parts = [self._part(name, framing.untiled if at else framing) for at, name in enumerate(names)]
        parts = [replace(part, version=part.version + BLOCKS_TAG) for part in parts]
        version = joined_version({name: part.version for name, part in zip(names, parts, strict=True)})
        base = replace(parts[0], version=version, beside=dict(zip(PART_NAMES[1:], parts[1:], strict=False)))
        if network_id is None:
            return base
        joined = replace(base, version=f"{NETWORK_PREFIX}{network_id}+{version}")
        trained, _ = self._trained(network_id)
        if isinstance(trained, Adapter):
            return replace(joined, adapters={TRAINED: self._adapter(network_id, base)})
        # It keeps its own region, but of the picture that everyone sees.
        trained = replace(trained, framing=replace(trained.framing, stretches=framing.stretches))
        return replace(joined, beside={**base.beside, TRAINED: trained})

    def _two_blocks(self, network_id: str | None, framing: Framing, version: str) -> Embedder | None:
        """In such embeddings a trained network stands in for the encoder."""
        if network_id is None:
            base = self._part(DEFAULT, framing)
            return replace(base, blocks=2) if base.version == version else None
        if version != NETWORK_PREFIX + network_id:
            return None
        trained, recipe = self._trained(network_id)
        if not isinstance(trained, Adapter):
            return trained
        base = self._part(DEFAULT, Framing.of(recipe.get("framing", {})))
        adapters = {MAIN: self._adapter(network_id, base)}
        return replace(base, version=version, blocks=2, adapters=adapters)

    def _part(self, name: str, framing: Framing) -> Embedder:
        """One encoder, by the name that a project has for it."""
        if key := vectors_key(name):
            encoder = (vectors := OwnVectors(self._backend.blobs, key)).as_encoder()
            return Embedder(encoder, framing.untiled, encoder.version, vectors=vectors)
        if text := self._texts.named(name):
            return text
        if (source := self._backend.settings.offered_encoders.get(name)) is None:
            raise NoLongerOffered(
                f"The encoder {name} is no longer offered. Add it to FEWLABELS_ENCODERS (for texts, "
                "FEWLABELS_LANGUAGE_MODELS) again, or choose another in the project's settings."
            )
        size = None if framing.input_size == USUAL_INPUT_SIZE else framing.input_size
        encoder = self.usual if (name, size) == (DEFAULT, None) else self._others(source, size)
        background = read_torch(self._backend.blobs, key)[0] if (key := framing.tile_background) else None
        return Embedder(encoder, framing, encoder.version + framing.tag, background, source=source)

    def _adapter(self, network_id: str, base: Embedder) -> Adapter:
        adapter, recipe = self._trained(network_id)
        if not isinstance(adapter, Adapter) or base.encoder.version != recipe["encoder"]:
            raise OtherEncoder(
                "This model was made on another encoder. Set FEWLABELS_ENCODER or the project's encoders "
                "back, or roll the model back."
            )
        return adapter

    def _load(self, source: str, input_size: int | None) -> Encoder:
        settings, device = self._backend.settings, self._resources.device
        try:
            return load_pretrained(source, settings.cache_dir, device, input_size)
        except EncoderUnavailable as error:
            if source != settings.encoder:
                raise NoEncoder(f"{error} Mend FEWLABELS_ENCODERS, or choose another encoder.") from error
            raise NoEncoder(
                f"{error} Labeling works, in random order. To fix it, let the server reach huggingface.co "
                "(it tries again every minute), or restart it with FEWLABELS_ENCODER set to a folder that "
                "holds the model's config.json and model.safetensors. `fewlabels encoders download` fetches "
                "them on another machine."
            ) from error

    def _load_trained(self, network_id: str) -> tuple[Embedder | Adapter, dict[str, Any]]:
        with self._backend.read() as session:
            recipe = session.get_one(TrainedNetwork, network_id).recipe
        network, version = read_network(self._backend, network_id), NETWORK_PREFIX + network_id
        if isinstance(network, Adapter):
            return network.eval(), recipe
        if isinstance(network, TextNetwork):
            reading = trained_text_encoder(
                network, version, self._backend.settings.cache_dir, self._resources.device
            )
            again = cast(Callable[[], TextNetwork], partial(read_network, self._backend, network_id))
            return TextEmbedder(reading, WHOLE, version, network=again), recipe
        encoder = network_encoder(network, version, self._resources.device)
        return Embedder(encoder, Framing.of(recipe.get("framing", {})), version), recipe
