"""From a name or a blueprint to a text model. transformers takes seconds to import, so only on demand."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor

from fewlabels_ml.devices import choose_device
from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.networks.loading import build_network
from fewlabels_ml.networks.network import Blueprint
from fewlabels_ml.text.encoder import TextEncoder, text_encoder
from fewlabels_ml.text.model_files import TextModel, open_text_model, text_model_folder
from fewlabels_ml.text.network import LIBRARY, TOKENIZER_KEY, AnyNetwork, TextNetwork


def load_text_network(name_or_folder: str, cache_dir: Path) -> TextNetwork:
    with explained(f"The model {name_or_folder}"):
        return _pretrained(open_text_model(text_model_folder(name_or_folder, cache_dir)))


def load_text_encoder(name_or_folder: str, cache_dir: Path, device: str = "auto") -> TextEncoder:
    chosen = choose_device(device)
    with explained(f"The model {name_or_folder}"):
        model = open_text_model(text_model_folder(name_or_folder, cache_dir))
        return text_encoder(_pretrained(model), model.version(), str(chosen))


def build_text_network(blueprint: Blueprint, weights: Mapping[str, Tensor]) -> TextNetwork:
    from fewlabels_ml.text.transformer import TransformerNetwork

    with explained("The stored text model"):
        network = TransformerNetwork(blueprint, _stored_tokenizer(weights[TOKENIZER_KEY]))
        # Another release of the library may write the same tokenizer at another length.
        network.load_state_dict({**weights, TOKENIZER_KEY: network.get_buffer(TOKENIZER_KEY)})
    return network.eval()


def build_any_network(blueprint: Blueprint, weights: Mapping[str, Tensor]) -> AnyNetwork:
    return (build_text_network if blueprint.library == LIBRARY else build_network)(blueprint, weights)


def _stored_tokenizer(as_bytes: Tensor) -> Tokenizer:
    return Tokenizer.from_buffer(as_bytes.cpu().numpy().tobytes())


def _pretrained(model: TextModel) -> TextNetwork:
    from fewlabels_ml.text.transformer import TransformerNetwork

    return TransformerNetwork.pretrained(model)


@contextmanager
def explained(subject: str) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise EncoderUnavailable(f"{subject} cannot be used: {cause.rstrip('.')}.") from error
