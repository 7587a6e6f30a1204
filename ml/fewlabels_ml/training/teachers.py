"""A copy of a model that follows it slowly."""

import copy
from typing import TypeVar

import torch
from torch import nn

Model = TypeVar("Model", bound=nn.Module)


def frozen_copy(model: Model) -> Model:
    return copy.deepcopy(model).requires_grad_(False)


@torch.no_grad()
def follow(teacher: nn.Module, student: nn.Module, decay: float, step: int) -> None:
    """An exponential moving average, which starts as a plain one so that the first weights fade quickly."""
    update = torch.optim.swa_utils.get_ema_multi_avg_fn(min(decay, 1 - 1 / (step + 1)))
    update(list(teacher.parameters()), list(student.parameters()), None)
    for own, current in zip(teacher.buffers(), student.buffers(), strict=True):
        own.copy_(current)
