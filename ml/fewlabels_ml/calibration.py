"""From scores to probabilities that mean what they say."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn.functional import cross_entropy

USUAL_SHARPNESS = 6.0
# The prior's standard deviation, of the sharpness's logarithm.
PRIOR_WIDTH = 0.3


def fit_sharpness(scores_nc: Tensor, classes_n: Tensor) -> tuple[float, float]:
    """The factor that turns held-out scores into logits, and the log loss that is left with it."""

    def loss(log_factor: float) -> float:
        logits_nc = USUAL_SHARPNESS * np.exp(log_factor) * scores_nc
        misfit = float(cross_entropy(logits_nc, classes_n, reduction="sum"))
        return misfit + (log_factor / PRIOR_WIDTH) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 2), method="bounded", options={"xatol": 0.02})
    return float(USUAL_SHARPNESS * np.exp(best.x)), float(best.fun)


def expected_calibration_error(
    probabilities: NDArray[np.float32], truth: NDArray[np.int64], bins: int = 15
) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence that are equally wide."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == truth
    bin_numbers = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_numbers, confidence - right)).sum() / len(truth))
