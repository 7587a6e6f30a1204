"""From a name to a ready encoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from fewlabels_ml.devices import choose_device, describe_device
from fewlabels_ml.encoders.checkpoint import INPUT_SIZE, Checkpoint, Weights, open_checkpoint
from fewlabels_ml.encoders.download import model_folder
from fewlabels_ml.encoders.encoder import Encoder, Engine, resizing_device
from fewlabels_ml.encoders.engines import REFERENCE, candidate_engines
from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.encoders.sample_images import sample_images
from fewlabels_ml.encoders.selection import choose_engine, verdict_path

DEFAULT_ENCODER = "facebook/dinov2-small"
# A narrower model is so quick in fp32 that a trial would cost more time than it saves.
LEAST_WIDTH_FOR_A_TRIAL = 128
_GPU_COPIES = 4  # of the samples: a handful of images would time only the launching of kernels


def load_encoder(
    name_or_folder: str,
    cache_dir: Path,
    device: str = "auto",
    engine: str = "auto",
    input_size: int = INPUT_SIZE,
) -> Encoder:
    """Safe to call from several processes at once. Only the first call for a name uses the network.

    `auto` is the fastest engine that agrees with fp32 on this machine; a named engine is used unchecked.
    """
    chosen_device = choose_device(device)
    with one_thread():
        checkpoint, weights = _read_model(name_or_folder, cache_dir, input_size)
        verdict = verdict_path(cache_dir, checkpoint.version, chosen_device)
        chosen = _build_engine(weights, chosen_device, engine, verdict)
    return Encoder(
        chosen,
        version=checkpoint.version,
        input_size=checkpoint.architecture.input_size,
        width=checkpoint.architecture.width,
        device=describe_device(chosen_device),
        resizes_on=resizing_device(chosen_device),
    )


def _read_model(name_or_folder: str, cache_dir: Path, input_size: int) -> tuple[Checkpoint, Weights]:
    try:
        folder = model_folder(name_or_folder, cache_dir)
        try:
            checkpoint = open_checkpoint(folder, input_size)
            return checkpoint, checkpoint.read_weights()
        except EncoderUnavailable as error:
            if folder == Path(name_or_folder).expanduser():
                raise
            raise EncoderUnavailable(f"{error} Delete that folder to download it again.") from error
    except OSError as error:
        raise EncoderUnavailable(f"The encoder {name_or_folder} could not be prepared: {error}.") from error


def _build_engine(weights: Weights, device: torch.device, name: str, verdict: Path) -> Engine:
    shape, candidates = weights.architecture, candidate_engines(weights, device)
    if name in candidates:
        return candidates[name]()
    if name != "auto":
        raise ValueError(f"engine {name!r} is not available here; choose auto, {', '.join(candidates)}")
    if shape.width < LEAST_WIDTH_FOR_A_TRIAL:
        return candidates[REFERENCE]()
    copies = 1 if device.type == "cpu" else _GPU_COPIES
    return choose_engine(
        candidates, lambda: np.concatenate([sample_images(shape.input_size)] * copies), device, verdict
    )


@contextmanager
def one_thread() -> Iterator[None]:
    """On busy cores, PyTorch's threads spin for each other: loading took six times as long, and a trial
    would count that against the PyTorch engines."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
