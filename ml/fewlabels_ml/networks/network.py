"""What training and embedding need of a backbone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from fewlabels_ml.blocks import BLOCKS, TRAINED_BLOCKS, pooled
from fewlabels_ml.devices import describe_device, is_bf16_gpu
from fewlabels_ml.encoders.encoder import Encoder, Pixels, Vectors, on_device, resizing_device


@dataclass(frozen=True)
class Blueprint:
    """Plain JSON, from which a network is built again without the model hub."""

    library: str
    config: dict[str, Any]
    side: int
    mean: list[float]
    std: list[float]


class Features(NamedTuple):
    summary: Tensor  # [images, width]
    # All [images, channels, rows, columns]: the last layer's, and the inner ones' by their depth.
    last: Tensor
    inner: Mapping[float, Tensor]


class Network(nn.Module):
    """Takes pixels from 0 to 255, [images, 3, side, side], of any type."""

    def __init__(self, blueprint: Blueprint, body: nn.Module) -> None:
        super().__init__()
        self.blueprint, self.body = blueprint, body
        self.mean = nn.Buffer(255 * torch.tensor(blueprint.mean).view(3, 1, 1), persistent=False)
        self.std = nn.Buffer(255 * torch.tensor(blueprint.std).view(3, 1, 1), persistent=False)
        with torch.no_grad():
            features = self.eval()(torch.zeros(1, 3, blueprint.side, blueprint.side))
        self.width: int = features.summary.shape[1]
        self.last_shape: torch.Size = features.last.shape[1:]

    def forward(self, pixels: Tensor) -> Features:
        scaled = (pixels.float() - self.mean) / self.std
        return self.features(scaled.contiguous(memory_format=torch.channels_last))

    def features(self, scaled: Tensor) -> Features:
        raise NotImplementedError

    def embed(self, pixels: Tensor, blocks: int = TRAINED_BLOCKS) -> Tensor:
        """[images, blocks, width], like the frozen encoder. A narrower layer is padded with zeros."""
        summary, _, inner = self(pixels)
        parts = pooled({depth: each.permute(0, 2, 3, 1).float() for depth, each in inner.items()}, blocks)
        return torch.stack(
            [summary.float(), *(pad(part, (0, self.width - part.shape[1])) for part in parts)], 1
        )

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def takes_half_size(self) -> bool:
        """True of a convolutional network whose last map is still 2 by 2 then."""
        has_attention = any("Attention" in type(module).__name__ for module in self.modules())
        return has_batch_norm(self) and not has_attention and self.last_shape[-1] >= 4


def has_batch_norm(network: nn.Module) -> bool:
    return any(isinstance(module, nn.BatchNorm2d) for module in network.modules())


class _NetworkEngine:
    def __init__(self, network: Network, device: torch.device, blocks: int) -> None:
        self._blocks = blocks
        self._in_bf16 = is_bf16_gpu(device)
        self.name = "torch-bf16" if self._in_bf16 else "torch-fp32"
        self.batch_size = 512 if device.type == "cuda" else 32
        self._network, self._device = network.to(device).eval(), device

    @torch.inference_mode()
    def run(self, pixels: Pixels | Tensor) -> Vectors:
        with torch.autocast(self._device.type, torch.bfloat16, self._in_bf16):
            vectors = self._network.embed(on_device(pixels, self._device).permute(0, 3, 1, 2), self._blocks)
        return vectors.float().cpu().numpy()


def network_encoder(network: Network, version: str, device: str, blocks: int = TRAINED_BLOCKS) -> Encoder:
    chosen = torch.device(device)
    return Encoder(
        _NetworkEngine(network, chosen, blocks),
        version=version,
        input_size=network.blueprint.side,
        blocks=BLOCKS[:blocks],
        width=network.width,
        device=describe_device(chosen),
        resizes_on=resizing_device(chosen),
    )
