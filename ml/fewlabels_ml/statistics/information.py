"""What a label would tell about the model: BALD (Houlsby et al., 2011), BatchBALD (Kirsch et al., 2019).

Names carry the axis order: n images, k posterior samples, c classes, m outcomes of the picks so far.
"""

import operator
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

Probabilities = Tensor | npt.NDArray[np.floating]

_CPU_BLOCK = 2**19  # numbers worked on at once: they stay in the processor's cache
_GPU_BLOCK = 2**25
_LEAST_CHANCE, _FEWEST_OUTCOMES = 1e-6, 16


def bald(probs: Probabilities) -> Tensor:
    """The mutual information between each image's label and the model, in nats.

    `probs` is [N images, K posterior samples, C classes]. The answer is [N], on the same device.
    """
    return _information_and_noise(_checked(probs))[0]


def batchbald(probs: Probabilities, batch_size: int, samples: int = 1000, seed: int = 0) -> list[int]:
    """The images whose labels jointly tell most about the model, in the order of a greedy choice.

    `probs` is [N images, K posterior samples, C classes], with the same K samples for every image.
    The outcomes of the picks so far are enumerated while there are at most `samples`, and sampled after.
    When `batch_size` is over N, all N images come back.
    """
    batch_size = _whole_number("batch_size", batch_size, least=0)
    samples = _whole_number("samples", samples, least=1)
    random = np.random.default_rng(_whole_number("seed", seed, least=0))
    probs_nkc = _checked(probs)
    bounds_n, noise_n = _information_and_noise(probs_nkc)
    outcomes = _Outcomes(probs_nkc.shape[1], bounds_n)
    picks: list[int] = []
    for _ in range(min(batch_size, len(probs_nkc))):
        if picks:
            outcomes.extend(_normalised(probs_nkc[picks[-1]]), samples, random)
            _refresh_leaders(bounds_n, len(probs_nkc) - len(picks), probs_nkc, noise_n, outcomes)
        picks.append(int(bounds_n.argmax()))
        bounds_n[picks[-1]] = -torch.inf
    return picks


def independent_batchbald(probs_nkc: Tensor, batch_size: int, samples: int, seed: int) -> list[int]:
    """BatchBALD for the chances of yes to independent questions, whose joint information adds up.

    Each question's outcomes are sampled on their own, so K posterior samples go as far as for one question.
    """
    (count, sample_count, questions), generator = probs_nkc.shape, torch.Generator().manual_seed(seed)
    probs_ckn = probs_nkc.permute(2, 1, 0).clamp(_LEAST_CHANCE, 1 - _LEAST_CHANCE).contiguous()
    noise_n = _binary_entropy(probs_ckn).mean(1).sum(0)
    gains_n = _binary_entropy(probs_ckn.mean(1)).sum(0) - noise_n
    # The sampling errors of many questions cancel, so each needs fewer outcomes.
    outcomes = min(samples, max(_FEWEST_OUTCOMES, 4 * samples // questions))
    # Each outcome is drawn under one posterior sample, in turn.
    drawn_by_cm = (torch.arange(questions * outcomes, device=probs_nkc.device) % sample_count).view(
        questions, -1
    )
    logs_cmk, picks = probs_ckn.new_zeros(questions, outcomes, sample_count), list[int]()
    for _ in range(min(batch_size, count)):
        if picks:
            last_ck = probs_ckn[:, :, picks[-1]]
            coins_cm = torch.rand(logs_cmk.shape[:2], generator=generator).to(last_ck)
            is_yes_cm1 = (coins_cm < last_ck.gather(1, drawn_by_cm))[:, :, None]
            logs_cmk += torch.where(is_yes_cm1, last_ck.log()[:, None], (1 - last_ck).log()[:, None])
            posterior_cmk, best = _without_denormals(logs_cmk.softmax(2)), -torch.inf
            stale, order = (part[: count - len(picks)] for part in gains_n.sort(descending=True, stable=True))
            for block in _blocks(len(order), questions * max(outcomes, sample_count), probs_nkc.device):
                if float(stale[block.start]) < best:  # gains only shrink
                    break
                predicted_cmn = posterior_cmk @ probs_ckn[:, :, (rows := order[block])]
                gains_n[rows] = _binary_entropy(predicted_cmn).mean(1).sum(0) - noise_n[rows]
                best = max(best, float(gains_n[rows].max()))
        picks.append(int(gains_n.argmax()))
        gains_n[picks[-1]] = -torch.inf
    return picks


def _binary_entropy(probs: Tensor) -> Tensor:
    others = (1 - probs).clamp_(min=_LEAST_CHANCE / 2)
    return probs.log().mul_(probs).addcmul_(others, others.log()).neg_()


def likeliest_outcomes(probs_nkc: Tensor, count: int) -> Tensor:
    """Each image's `count` likeliest classes, and then all others as one outcome."""
    if probs_nkc.shape[2] <= count:
        return probs_nkc
    likeliest_nc = probs_nkc.mean(1).topk(count).indices
    likeliest_nkc = probs_nkc.gather(2, likeliest_nc[:, None].expand(-1, probs_nkc.shape[1], -1))
    return torch.cat([likeliest_nkc, (1 - likeliest_nkc.sum(2, keepdim=True)).clamp(min=0)], 2)


class _Outcomes:
    """Ways that the picks so far could be labeled: the chance of each, and the posterior it would leave."""

    def __init__(self, sample_count: int, like: Tensor) -> None:
        self.chance_m = like.new_ones(1)
        self.posterior_mk = like.new_full((1, sample_count), 1 / sample_count)
        # Reused from block to block: touching fresh memory takes longer than the arithmetic.
        self._scratch = like.new_empty(0)

    def extend(self, probs_kc: Tensor, limit: int, random: np.random.Generator) -> None:
        class_count = probs_kc.shape[1]
        chance = (self.chance_m[:, None] * (self.posterior_mk @ probs_kc)).flatten()
        kept = chance.nonzero()[:, 0]
        chance = chance[kept]
        if len(kept) > limit:
            # Systematic resampling: unbiased, with less noise than independent draws, and repeats merge.
            edges = np.cumsum(chance.cpu().numpy(), dtype=np.float64)
            marks = (np.arange(limit) + random.random()) * (edges[-1] / limit)
            drawn, counts = np.unique(np.searchsorted(edges[:-1], marks), return_counts=True)
            kept = kept[torch.from_numpy(drawn).to(kept.device)]
            chance = torch.from_numpy(counts / limit).to(chance)
        posterior_mk = self.posterior_mk[kept // class_count] * probs_kc.T[kept % class_count]
        self.chance_m = chance
        self.posterior_mk = _without_denormals(posterior_mk / _floored(posterior_mk.sum(1, keepdim=True)))

    def expected_entropy(self, probs_nkc: Tensor) -> Tensor:
        """The entropy of each image's label once the picks so far have been labeled."""
        count, sample_count, class_count = probs_nkc.shape
        flat = _without_denormals(probs_nkc).transpose(1, 2).reshape(-1, sample_count)
        predicted, logs = self._scratch.resize_(2, len(flat), len(self.chance_m)).unbind()
        torch.mm(flat, self.posterior_mk.T, out=predicted).clamp_(min=torch.finfo(predicted.dtype).tiny)
        torch.log(predicted, out=logs)
        return -(logs.mul_(predicted) @ self.chance_m).view(count, class_count).sum(1)


def _refresh_leaders(
    bounds_n: Tensor, open_count: int, probs_nkc: Tensor, noise_n: Tensor, outcomes: _Outcomes
) -> None:
    """Lazy greedy: gains only shrink, so an image whose old gain is below a fresh one needs no look."""
    stale, order = (part[:open_count] for part in bounds_n.sort(descending=True, stable=True))
    best = -torch.inf
    per_image = probs_nkc.shape[2] * max(len(outcomes.chance_m), probs_nkc.shape[1])
    for block in _blocks(open_count, per_image, probs_nkc.device):
        if float(stale[block.start]) < best:
            break
        rows = order[block]
        gains = outcomes.expected_entropy(_normalised(probs_nkc[rows])) - noise_n[rows]
        bounds_n[rows] = gains
        best = max(best, float(gains.max()))


def _information_and_noise(probs_nkc: Tensor) -> tuple[Tensor, Tensor]:
    """BALD, and the entropy that would be left if the model were known."""
    count, sample_count, class_count = probs_nkc.shape
    information_n = probs_nkc.new_empty(count, dtype=_working_type(probs_nkc))
    noise_n = torch.empty_like(information_n)
    for block in _blocks(count, sample_count * class_count, probs_nkc.device):
        _check_values(probs_nkc[block], first_image=block.start)
        part = _normalised(probs_nkc[block])
        noise_n[block] = entropy(part).mean(1)
        information_n[block] = entropy(part.mean(1)) - noise_n[block]
    return information_n.clamp_(min=0), noise_n


def entropy(probs: Tensor) -> Tensor:
    """Along the last axis, in nats."""
    return -_floored(probs).log_().mul_(probs).sum(-1)


def _floored(values: Tensor) -> Tensor:
    return values.clamp(min=torch.finfo(values.dtype).tiny)


def _without_denormals(probs: Tensor) -> Tensor:
    """Products too small for a normal float slow some processors a hundredfold, and add nothing."""
    return torch.threshold(probs, torch.finfo(probs.dtype).tiny ** 0.5, 0)


def _working_type(probs: Tensor) -> torch.dtype:
    return torch.promote_types(probs.dtype, torch.float32)


def _normalised(probs: Tensor) -> Tensor:
    probs = probs.to(_working_type(probs))
    return probs / probs.sum(-1, keepdim=True)


def _blocks(count: int, numbers_each: int, device: torch.device) -> Iterator[slice]:
    step = max(1, (_CPU_BLOCK if device.type == "cpu" else _GPU_BLOCK) // numbers_each)
    return (slice(start, start + step) for start in range(0, count, step))


def _checked(probs: Probabilities) -> Tensor:
    try:
        if isinstance(probs, np.ndarray):
            probs = np.require(probs, requirements=["C", "W"])
        tensor = torch.as_tensor(probs).detach()
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"probs must be an array of numbers: {error}") from error
    if tensor.ndim != 3 or 0 in tensor.shape[1:]:
        raise ValueError(f"probs must have the shape [images, samples, classes], not {list(tensor.shape)}")
    return tensor


def _check_values(probs_nkc: Tensor, first_image: int) -> None:
    sums = probs_nkc.sum(-1, dtype=_working_type(probs_nkc))
    if bool(((sums - 1).abs().max() <= 0.01) & (probs_nkc.min() >= 0)):
        return
    for wrong, cause in (
        (~sums.isfinite(), "holds NaN or infinity"),
        ((probs_nkc < 0).any(-1), "holds a negative number; pass probabilities, not logits or logarithms"),
        ((sums - 1).abs() > 0.01, "does not sum to 1 over the classes, which are the last axis"),
    ):
        if wrong.any():
            image, sample = wrong.nonzero()[0].tolist()
            raise ValueError(f"probs[{first_image + image}, {sample}] {cause}")


def _whole_number(name: str, value: int, least: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number
