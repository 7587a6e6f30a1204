"""Runs a method within its budget. The caller decides when to report, to save and to stop."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, update_bn

from fewlabels_ml.encoders.encoder import is_out_of_memory
from fewlabels_ml.encoders.precision import training_dtype
from fewlabels_ml.networks.network import has_batch_norm
from fewlabels_ml.text.network import AnyNetwork
from fewlabels_ml.training.errors import TrainingFailed
from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.gpu import has_room_to_spare
from fewlabels_ml.training.memory import within_memory
from fewlabels_ml.training.method import Method, Supervised
from fewlabels_ml.training.recipe import Recipe
from fewlabels_ml.training.registry import method_for
from fewlabels_ml.training.schedules import AVERAGING_FROM, rate_factor

NEW_LAYER_RATE = 3e-3
# By whether the backbone is pretrained, and whether it has batch normalisation, which bears a higher rate.
_BACKBONE_RATES = {(True, True): 1e-3, (True, False): 3e-5, (False, True): 2e-3, (False, False): 5e-4}
_WEIGHT_DECAY, _MAX_GRADIENT = 0.05, 5.0
_SMALLEST_BATCH = 2
_CURVE_POINTS = 50
_NORM_BATCHES = 16


class Trainer:
    def __init__(self, network: AnyNetwork, examples: Examples, recipe: Recipe, device: str = "cpu") -> None:
        self.recipe, self.device = recipe, torch.device(device)
        self.seconds = 0.0
        kind = method_for(recipe.method, examples)
        # An adapter is too small to gain from 16 bits, and a likelihood would lose by them.
        self.dtype = torch.float32 if kind.body else training_dtype(self.device)
        if issubclass(kind, Supervised) and examples.is_multi_label and not examples.class_count:
            raise TrainingFailed(f"{recipe.method} needs an image that has a class.")
        if issubclass(kind, Supervised) and not examples.is_multi_label and examples.class_count < 2:
            raise TrainingFailed(f"{recipe.method} needs labels in at least two classes.")
        if len(examples) < _SMALLEST_BATCH:
            raise TrainingFailed(f"{recipe.method} needs at least {_SMALLEST_BATCH} images.")
        # An adapter needs next to nothing.
        self._free_memory = recipe.free_memory if self.device.type == "cpu" and not kind.body else None
        if not kind.body and has_room_to_spare(self.device, examples.pixels.nbytes):
            examples = replace(examples, pixels=examples.pixels.to(self.device))
        torch.manual_seed(recipe.seed)
        given = set(network.parameters())
        self.method: Method = kind(cast(Any, network), examples, recipe).train()
        self.method.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = AveragedModel(self._result(), use_buffers=True) if recipe.swa else None
        self._optimizer = self._make_optimizer(given)
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        # For each stretch of the run, each loss's sum and count.
        self._sums: dict[str, dict[str, list[float]]] = {}

    @property
    def progress(self) -> float:
        by_time = self.seconds / (self.recipe.seconds or math.inf)
        return min(1.0, max(by_time, self.method.step / (self.recipe.steps or math.inf)))

    @property
    def curve(self) -> list[dict[str, float]]:
        """The mean of each loss, by progress."""
        return [
            {"progress": (int(stretch) + 1) / _CURVE_POINTS}
            | {name: total / count for name, (total, count) in sums.items()}
            for stretch, sums in self._sums.items()
        ]

    def run(self, seconds: float = math.inf) -> None:
        """Trains for about this long, or to the end of the budget."""
        until = self.seconds + seconds
        while self.progress < 1 and self.seconds < until:
            started = time.monotonic()
            if not self._try_step():
                self._halve_batch()
            self.seconds += time.monotonic() - started

    def finish(self) -> AnyNetwork:
        if self._average is not None and self._average.n_averaged:
            self._result().load_state_dict(self._average.module.state_dict())
        network, method = self.method.trained_network(), self.method
        if not isinstance(method, Supervised):
            # The statistics gathered in pretraining are those of distorted images.
            torch.manual_seed(self.recipe.seed)
            update_bn((method.images(method.pool_rows()) for _ in range(_NORM_BATCHES)), network)
        if not all(weights.isfinite().all() for weights in network.state_dict().values()):
            raise self._diverged("weights")
        return network.eval()

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Tensors and plain JSON, from which `restore` goes on as if nothing had happened."""
        tensors = dict(self._weights())
        for index, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
        facts = {
            "step": self.method.step,
            "batch_size": self.method.batch_size,
            "seconds": self.seconds,
            "sums": self._sums,
            "scaler": self._scaler.state_dict(),
        }
        return tensors, facts

    def restore(self, tensors: Mapping[str, Tensor], facts: Mapping[str, Any]) -> None:
        for name, weights in self._weights().items():
            weights.copy_(tensors[name])
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        parameters = [p for group in self._optimizer.param_groups for p in group["params"]]
        for name, value in tensors.items():
            if name.startswith("optimizer."):
                _, index, kind = name.split(".")
                # The fused optimiser takes a moment to be laid out like its parameter.
                like = parameters[int(index)] if value.ndim else value
                moments[int(index)][kind] = torch.empty_like(like).copy_(value)
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        if facts["scaler"]:
            self._scaler.load_state_dict(facts["scaler"])
        self.method.step, self.method.batch_size = facts["step"], facts["batch_size"]
        self.seconds, self._sums = facts["seconds"], facts["sums"]

    def _weights(self) -> dict[str, Tensor]:
        """Each tensor once, though a method may hold its network under several names."""
        whole = torch.nn.ModuleList([self.method, *([self._average] if self._average else [])])
        return {name: tensor.detach() for name, tensor in (*whole.named_parameters(), *whole.named_buffers())}

    def _result(self) -> torch.nn.Module:
        return self.method.classifier if isinstance(self.method, Supervised) else self.method.network

    def _make_optimizer(self, backbone: set[torch.nn.Parameter]) -> torch.optim.Optimizer:
        is_pretrained = self.recipe.pretrained and not self.method.body
        usual = _BACKBONE_RATES[is_pretrained, has_batch_norm(self.method.network)]
        rate = self.recipe.learning_rate or usual * self.method.rate_scale
        groups = defaultdict(list)
        for parameter in self.method.parameters():
            if parameter.requires_grad:
                peak = rate if parameter in backbone else max(rate, NEW_LAYER_RATE)
                groups[peak, _WEIGHT_DECAY if parameter.ndim > 1 else 0.0].append(parameter)
        return torch.optim.AdamW(
            [{"params": held, "peak": peak, "weight_decay": decay} for (peak, decay), held in groups.items()],
            fused=True,
        )

    def _try_step(self) -> bool:
        try:
            self._step()
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return False
        return True

    def _step(self) -> None:
        method, optimizer = self.method, self._optimizer
        method.progress = self.progress
        # Seeded by the step, so that a checkpoint needs no generator's state.
        # torch.manual_seed would also format a stack trace for each kind of GPU that is not in use.
        seed = torch.default_generator.manual_seed if self.device.type == "cpu" else torch.manual_seed
        seed((self.recipe.seed + 1) * 1_000_003 + method.step)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor(method.progress, self.recipe.swa)
        if not method.step:
            method.prepare()
        optimizer.zero_grad()
        # A cached cast from a pass without gradients would cut the next pass off from its weights.
        with (
            torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32, cache_enabled=False),
            nullcontext() if self._free_memory is None else within_memory(self._free_memory),
        ):
            losses = method.losses()
        stacked = torch.stack([loss.float() for loss in losses.values()])
        self._scaler.scale(stacked.sum()).backward()
        self._record(dict(zip(losses, stacked.tolist(), strict=True)))
        self._scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(method.parameters(), _MAX_GRADIENT)
        self._scaler.step(optimizer)
        self._scaler.update()
        method.after_step()
        method.step += 1
        if self._average is not None and method.progress >= AVERAGING_FROM:
            self._average.update_parameters(self._result())

    def _record(self, losses: dict[str, float]) -> None:
        sums = self._sums.setdefault(str(int(self.method.progress * _CURVE_POINTS)), {})
        for name, value in losses.items():
            if not math.isfinite(value):
                raise self._diverged(f"{name} loss")
            total, count = sums.get(name, (0.0, 0.0))
            sums[name] = [total + value, count + 1]

    def _diverged(self, what: str) -> TrainingFailed:
        return TrainingFailed(
            f"Training diverged: NaN or infinity in the {what} at step {self.method.step + 1}. "
            "Try a lower learning_rate."
        )

    def _halve_batch(self) -> None:
        self._optimizer.zero_grad()
        torch.cuda.empty_cache()
        if self.method.batch_size // 2 < _SMALLEST_BATCH:
            raise TrainingFailed(
                f"There is not enough memory on the {self.device.type} even for "
                f"{self.method.batch_size} images at a time. Try a smaller {self.method.smaller}."
            )
        self.method.batch_size //= 2
