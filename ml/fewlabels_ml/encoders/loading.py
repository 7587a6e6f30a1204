"""From a name to a ready encoder."""

from pathlib import Path

from fewlabels_ml.devices import choose_device, describe_device
from fewlabels_ml.encoders.avx2.model import Avx2Model, can_run
from fewlabels_ml.encoders.checkpoint import open_checkpoint
from fewlabels_ml.encoders.download import model_folder
from fewlabels_ml.encoders.encoder import Encoder, Engine
from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.encoders.per_core import PerCoreEngine
from fewlabels_ml.encoders.torch_engine import TorchEngine

DEFAULT_ENCODER = "facebook/dinov2-small"


def load_encoder(name_or_folder: str, cache_dir: Path, device: str = "auto") -> Encoder:
    """Safe to call from several processes at once. Only the first call for a name uses the network."""
    chosen_device = choose_device(device)
    try:
        checkpoint = open_checkpoint(model_folder(name_or_folder, cache_dir))
        weights = checkpoint.read_weights()
        engine: Engine
        if chosen_device.type == "cpu" and can_run(weights):
            engine = PerCoreEngine("avx2-int8", Avx2Model(weights))
        else:
            engine = TorchEngine(weights, chosen_device, "fp32")
    except OSError as error:
        raise EncoderUnavailable(f"The encoder {name_or_folder} could not be prepared: {error}.") from error
    return Encoder(
        engine,
        version=checkpoint.version,
        input_size=checkpoint.architecture.input_size,
        width=checkpoint.architecture.width,
        device=describe_device(chosen_device),
    )
