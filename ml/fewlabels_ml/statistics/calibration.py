"""From scores to probabilities that mean what they say.

An inverse temperature comes from the labels. Those were picked for being hard, so the likeliest class's
log odds are then corrected on a random sample: top-label Platt scaling (Gupta and Ramdas, 2022).
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import nll_loss, pad

# The prior's standard deviation, of the inverse temperature's logarithm.
PRIOR_WIDTH = 0.2
# The prior's inverse temperature with two classes: the log odds of a class that is a full point ahead.
PRIOR_LOG_ODDS = 4.0
# The prior on the correction: the standard deviations of its slope and offset, and their correlation.
_SLOPE_WIDTH, _OFFSET_WIDTH, _CORRELATION = 0.2, 0.4, 0.5
_USUAL_OFFSET = 0.2
_YES_NO_SLOPE_WIDTH = 0.3
# Among many classes some nearly always look alike, so the log odds that a lead is worth level off here.
_MOST_LOG_ODDS = 6.0

# A slope and an offset; for yes-or-no outputs, two slopes.
Correction = Sequence[float]
UNCORRECTED: Correction = (1.0, 0.0)


def usual_inverse_temperature(class_count: int) -> float:
    return PRIOR_LOG_ODDS + math.log(max(class_count - 1, 1))


def log_chances(logits_nc: Tensor, untaught: int) -> Tensor:
    """A log softmax among these classes and so many more, whose logits are all 0."""
    if not untaught:
        return logits_nc.log_softmax(1)
    return pad(logits_nc, (0, 1), value=math.log(untaught)).log_softmax(1)[:, :-1]


def fit_inverse_temperature(scores_nc: Tensor, classes_n: Tensor, untaught: int = 0) -> float:
    """From held-out scores. With none, the answer is the prior: a full point ahead is about 98% sure."""
    usual = usual_inverse_temperature(scores_nc.shape[1] + untaught)

    def loss(log_factor: float) -> float:
        logs_nc = log_chances(usual * math.exp(log_factor) * scores_nc, untaught)
        misfit = float(nll_loss(logs_nc, classes_n, reduction="sum"))
        return misfit + (log_factor / PRIOR_WIDTH) ** 2 / 2

    best = minimize_scalar(loss, bounds=(-3, 2), method="bounded", options={"xatol": 0.01})
    return usual * math.exp(best.x)


def matching_inverse_temperature(
    scores_nc: Tensor, calibrated_nc: Tensor, inverse_temperature: float, untaught: int
) -> float:
    """That which makes `scores_nc` as confident, on average, as the calibrated scores of the same images."""
    if not len(scores_nc) or scores_nc.shape[1] + untaught == 1:
        return inverse_temperature

    def confidence(logits_nc: Tensor) -> float:
        return float(log_chances(logits_nc, untaught).amax(1).exp().mean())

    goal, low, high = (
        confidence(inverse_temperature * calibrated_nc),
        inverse_temperature / 4,
        inverse_temperature * 2,
    )
    while high > 1.01 * low:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if confidence(middle * scores_nc) < goal else (low, middle)
    return low


def usual_correction(class_count: int) -> Correction:
    return [min(1.0, _MOST_LOG_ODDS / usual_inverse_temperature(class_count)), _USUAL_OFFSET]


def corrected(logits_nc: Tensor, correction: Correction) -> Tensor:
    """Probabilities. The likeliest class stays the likeliest."""
    if logits_nc.shape[1] == 1:
        return logits_nc.softmax(1)
    is_best_nc, odds_n1, lead_n1 = _best_against_the_rest(logits_nc)
    shift_n1 = lead_n1.tanh() * ((correction[0] - 1) * odds_n1 + correction[1])
    return (logits_nc + is_best_nc * torch.maximum(shift_n1, -0.9 * lead_n1)).softmax(1)


def fit_correction(logits_nc: Tensor, is_right_n: NDArray[np.bool_]) -> Correction:
    """From a random sample. `is_right_n` tells whether each item's likeliest class is its true one."""
    usual = np.array(usual_correction(logits_nc.shape[1]))
    if logits_nc.shape[1] == 1 or not len(logits_nc):
        return list(map(float, usual))
    odds_n, lead_n = (part[:, 0].double().numpy() for part in _best_against_the_rest(logits_nc)[1:])
    inputs_n2 = np.tanh(lead_n)[:, None] * np.stack([odds_n, np.ones_like(odds_n)], 1)
    widths = np.array([_SLOPE_WIDTH, _OFFSET_WIDTH])
    precision = np.linalg.inv(np.outer(widths, widths) * [[1, _CORRELATION], [_CORRELATION, 1]])

    def loss(correction: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs_n, pull = odds_n + inputs_n2 @ (correction - UNCORRECTED), precision @ (correction - usual)
        misfit = np.logaddexp(0, np.where(is_right_n, -logs_n, logs_n)).sum()
        return float(misfit + (correction - usual) @ pull / 2), (
            expit(logs_n) - is_right_n
        ) @ inputs_n2 + pull

    return list(map(float, minimize(loss, usual, jac=True, bounds=[(0.05, None), (None, None)]).x))


def fit_slopes(logits_n: NDArray[np.float32], is_yes_n: NDArray[np.bool_]) -> Correction:
    """For yes-or-no logits: a factor on those below 0, and one on the others. An offset would move some."""

    def slope(agreeing_n: NDArray[np.float32]) -> float:
        def loss(log_slope: float) -> float:
            misfit = np.logaddexp(0, -math.exp(log_slope) * agreeing_n.astype(np.float64)).sum()
            return float(misfit) + (log_slope / _YES_NO_SLOPE_WIDTH) ** 2 / 2

        return math.exp(minimize_scalar(loss, bounds=(-2, 2), method="bounded").x)

    agreeing_n = np.where(is_yes_n, logits_n, -logits_n)
    return [slope(agreeing_n[logits_n < 0]), slope(agreeing_n[logits_n >= 0])]


def _best_against_the_rest(logits_nc: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Its place, its log odds, and its lead over the second. The correction fades with the lead, so that
    probabilities do not jump where two classes change places."""
    best_n1, place_n1 = logits_nc.max(1, keepdim=True)
    is_best_nc = torch.arange(logits_nc.shape[1], device=logits_nc.device) == place_n1
    rest_nc = logits_nc.masked_fill(is_best_nc, -1e4)
    return is_best_nc, best_n1 - rest_nc.logsumexp(1, keepdim=True), best_n1 - rest_nc.amax(1, keepdim=True)


def expected_calibration_error(
    probabilities: NDArray[np.float32], truth: NDArray[np.int64], bins: int = 15
) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence that are equally wide."""
    confidence, right = probabilities.max(1), probabilities.argmax(1) == truth
    bin_numbers = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_numbers, confidence - right)).sum() / len(truth))
