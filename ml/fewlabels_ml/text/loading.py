"""From a name or a blueprint to a text model. transformers takes seconds to import, so only on demand."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor

from fewlabels_ml.devices import choose_device
from fewlabels_ml.encoders.engines import REFERENCE
from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.encoders.loading import LEAST_WIDTH_FOR_A_TRIAL, one_thread
from fewlabels_ml.encoders.selection import choose_engine, verdict_path
from fewlabels_ml.networks.loading import build_network
from fewlabels_ml.networks.network import Blueprint
from fewlabels_ml.text.encoder import TextEncoder, TextEngine
from fewlabels_ml.text.engines import candidate_engines, pretrained_network, sample_texts, worth_a_trial
from fewlabels_ml.text.model_files import TextModel, open_text_model, text_model_folder
from fewlabels_ml.text.network import LIBRARY, TOKENIZER_KEY, AnyNetwork, TextNetwork
from fewlabels_ml.text.pool_networks import POOL_NETWORKS
from fewlabels_ml.text.windows import cut_windows


def load_text_network(name_or_folder: str, cache_dir: Path) -> TextNetwork:
    with explained(f"The model {name_or_folder}"):
        return pretrained_network(open_text_model(text_model_folder(name_or_folder, cache_dir)))


def load_text_encoder(
    name_or_folder: str, cache_dir: Path, device: str = "auto", engine: str = "auto"
) -> TextEncoder:
    """`auto` is the fastest engine that agrees with fp32 on this machine; a named one is used unchecked."""
    chosen = choose_device(device)
    with one_thread(), explained(f"The model {name_or_folder}"):
        model = open_text_model(text_model_folder(name_or_folder, cache_dir))
        version, side = model.version(), model.blueprint.side
        built = _engine(model, chosen, engine, verdict_path(cache_dir, version, chosen))
    return TextEncoder(built, model.tokenizer, side, version, chosen)


def trained_text_encoder(network: TextNetwork, version: str, cache_dir: Path, device: str) -> TextEncoder:
    """For a pretrained model that was trained further. It gets the same engines, after a trial of its own."""
    chosen = torch.device(device)
    with one_thread():
        built = _engine(network, chosen, "auto", verdict_path(cache_dir, version, chosen))
    return TextEncoder(built, network.tokenizer, network.blueprint.side, version, chosen)


def _engine(model: TextModel | TextNetwork, device: torch.device, name: str, verdict: Path) -> TextEngine:
    candidates = candidate_engines(model, device)
    if name in candidates:
        return candidates[name]()
    if name != "auto":
        raise ValueError(f"engine {name!r} is not available here; choose auto, {', '.join(candidates)}")
    if (reference := candidates[REFERENCE]()).width < LEAST_WIDTH_FOR_A_TRIAL:
        return reference
    samples = cut_windows(model.tokenizer, sample_texts(device), model.blueprint.side).ids
    return choose_engine(worth_a_trial(candidates), lambda: samples, device, verdict)


def build_text_network(blueprint: Blueprint, weights: Mapping[str, Tensor]) -> TextNetwork:
    with explained("The stored text model"):
        network = _blank(blueprint, _stored_tokenizer(weights[TOKENIZER_KEY]))
        # Another release of the library may write the same tokenizer at another length.
        network.load_state_dict({**weights, TOKENIZER_KEY: network.get_buffer(TOKENIZER_KEY)})
    return network.eval()


def build_any_network(blueprint: Blueprint, weights: Mapping[str, Tensor]) -> AnyNetwork:
    return (build_text_network if blueprint.library == LIBRARY else build_network)(blueprint, weights)


def _stored_tokenizer(as_bytes: Tensor) -> Tokenizer:
    return Tokenizer.from_buffer(as_bytes.cpu().numpy().tobytes())


def _blank(blueprint: Blueprint, tokenizer: Tokenizer) -> TextNetwork:
    if kind := POOL_NETWORKS.get(blueprint.config["kind"]):
        return kind(blueprint, tokenizer)
    from fewlabels_ml.text.transformer import TransformerNetwork

    return TransformerNetwork(blueprint, tokenizer)


@contextmanager
def explained(subject: str) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        cause = f"its weights are damaged ({cause})" if isinstance(error, SafetensorError) else cause
        raise EncoderUnavailable(f"{subject} cannot be used: {cause.rstrip('.')}.") from error
