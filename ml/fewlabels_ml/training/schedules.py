"""Values that change over a run. Progress goes from 0 to 1, by time or by steps."""

import math

WARM_UP = 0.05
# Weights are averaged from here on, and the rate stays where it is.
AVERAGING_FROM = 0.7


def rate_factor(progress: float, averaging: bool) -> float:
    """A linear rise, then half a cosine."""
    progress = min(progress, AVERAGING_FROM) if averaging else progress
    return min(1, 0.05 + progress / WARM_UP) * (1 + math.cos(math.pi * progress)) / 2


def ramp(progress: float, length: float = 0.4) -> float:
    """Laine and Aila's (2017) rise from nearly 0 to 1."""
    return math.exp(-5 * (1 - min(1, progress / length)) ** 2)
