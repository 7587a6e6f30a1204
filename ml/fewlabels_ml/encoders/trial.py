"""Trying each engine against the fp32 reference, for accuracy and for speed."""

import math
import time
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_ml.encoders.encoder import Vectors, is_out_of_memory
from fewlabels_ml.encoders.engines import REFERENCE

LEAST_MEAN_COSINE = 0.99
LEAST_COSINE = 0.98


class Tried(Protocol):
    def run(self, samples: Any, /) -> Vectors: ...


@dataclass(frozen=True)
class Outcome:
    seconds_per_image: float | None = None
    mean_cosine: float | None = None
    problem: str | None = None


def try_engines(
    candidates: Mapping[str, Callable[[], Tried]], samples: Sized, device: torch.device
) -> dict[str, Outcome]:
    expected, seconds = _timed(candidates[REFERENCE](), samples, device)
    outcomes = {REFERENCE: Outcome(seconds, 1.0)}
    for name, build in candidates.items():
        if name == REFERENCE:
            continue
        try:
            vectors, seconds = _timed(build(), samples, device)
        except Exception as error:  # each library has error types of its own
            if is_out_of_memory(error):
                raise  # says nothing about the engine, so it must not be remembered
            outcomes[name] = Outcome(problem=f"{type(error).__name__}: {error}")
        else:
            outcomes[name] = _judged(cosines(vectors, expected), seconds)
    return outcomes


def fastest_sound_engine(outcomes: dict[str, Outcome]) -> str:
    sound = {name: o.seconds_per_image or 0.0 for name, o in outcomes.items() if o.problem is None}
    return min(sound, key=sound.__getitem__)


def cosines(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.float64]:
    """Along the last axis; 0 where a vector is zero or not finite."""
    a, b = first.astype(np.float64), second.astype(np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios: NDArray[np.float64] = (a * b).sum(-1) / np.sqrt((a * a).sum(-1) * (b * b).sum(-1))
    return np.nan_to_num(ratios)


def _judged(agreement: NDArray[np.float64], seconds: float) -> Outcome:
    mean, least = float(agreement.mean(0).min()), float(agreement.min())
    if mean < LEAST_MEAN_COSINE or least < LEAST_COSINE:
        return Outcome(seconds, mean, f"its cosine to fp32 is {mean:.3f} on average and {least:.3f} at worst")
    return Outcome(seconds, mean)


def _timed(engine: Tried, samples: Sized, device: torch.device) -> tuple[NDArray[Any], float]:
    # Processor time: at a first start the cores are busy with other work, which would decide a race.
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    best = math.inf
    for _ in range(2):  # the first run also pays for warming up
        started = clock()
        vectors = engine.run(samples)
        best = min(best, clock() - started)
    return vectors, best / len(samples)
