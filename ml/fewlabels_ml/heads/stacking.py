"""How much each term counts: stacking (Wolpert, 1992) on leave-one-out scores.

Names carry the axis order: l terms, n answers, c classes.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from fewlabels_ml.statistics.calibration import PRIOR_WIDTH, log_chances, usual_inverse_temperature

# The prior's standard deviation, of the logarithm of a term's weight.
SHARE_WIDTH = 2.0
# For yes-or-no answers, the priors of the shares' and the slope's logarithms, and of a threshold's logit.
# A threshold is about halfway between no and yes. A class's own departs as far as its answers bear out.
YES_NO_SHARE_WIDTH = 1.5
USUAL_SLOPE, SLOPE_WIDTH = 10.0, 0.3
THRESHOLD_WIDTH, CLASS_THRESHOLD_WIDTH = 0.4, 0.3


class Stack(NamedTuple):
    shares: Tensor
    inverse_temperature: float


def fit_stack(scores_lnc: Tensor, classes_n: Tensor, untaught: int = 0) -> Stack:
    """By log loss. With no answer to go by, all count the same."""
    usual = usual_inverse_temperature(scores_lnc.shape[2] + untaught)
    flat, rows = scores_lnc.flatten(1), torch.arange(len(classes_n))
    widths = torch.tensor([SHARE_WIDTH] * len(flat) + [PRIOR_WIDTH])

    def stack(deviations: NDArray[np.float64]) -> Stack:
        logs = torch.tensor(deviations).float() * widths
        return Stack(logs[:-1].softmax(0), usual * math.exp(logs[-1]))

    def loss(deviations: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        shares_l, factor = stack(deviations)
        logs_nc = log_chances(((factor * shares_l) @ flat).view(scores_lnc.shape[1:]), untaught)
        errors_nc = logs_nc.exp()
        errors_nc[rows, classes_n] -= 1
        pulls_l = factor * shares_l * (flat @ errors_nc.flatten())
        slopes = torch.cat([pulls_l - shares_l * pulls_l.sum(), pulls_l.sum()[None]]) * widths
        misfit = -float(logs_nc[rows, classes_n].double().sum())
        return misfit + float(deviations @ deviations) / 2, slopes.double().numpy() + deviations

    start = np.zeros(len(widths))
    options = {"ftol": 1e-5, "maxiter": 40}
    return stack(
        minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-15, 10)] * len(start), options=options).x
    )


class YesNoStack(NamedTuple):
    shares: Tensor
    inverse_temperature: float
    # Between 0 and 1.
    thresholds_c: Tensor

    def logits(self, scores_lnc: Tensor) -> Tensor:
        return self.inverse_temperature * (scores_lnc.permute(1, 2, 0) @ self.shares - self.thresholds_c)


def fit_yes_no_stack(scores_lnc: Tensor, is_yes_nc: Tensor, counts_nc: Tensor) -> YesNoStack:
    """By the log loss of the answers that count."""
    terms, _, classes = scores_lnc.shape
    targets_nc, counts_nc = is_yes_nc.float(), counts_nc.float()
    shared = [YES_NO_SHARE_WIDTH] * terms + [SLOPE_WIDTH, THRESHOLD_WIDTH]
    widths = torch.tensor(shared + [CLASS_THRESHOLD_WIDTH] * classes)
    # All classes pull on what they share, so in these units the loss is about as steep in every direction.
    units = torch.tensor([classes**-0.5] * len(shared) + [1.0] * classes)

    def parts(given: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shares_l, slope, threshold, own_c = (given * units * widths).split([terms, 1, 1, classes])
        return shares_l.softmax(0), USUAL_SLOPE * slope.exp(), (threshold + own_c).sigmoid()

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        with torch.enable_grad():
            shares_l, slope, thresholds_c = parts(given := torch.tensor(point).float().requires_grad_())
            logits_nc = torch.tensordot(slope * shares_l, scores_lnc, 1) - slope * thresholds_c
            misfit = binary_cross_entropy_with_logits(logits_nc, targets_nc, counts_nc, reduction="sum")
            total = misfit + (given * units).square().sum() / 2
            return float(total.detach()), torch.autograd.grad(total, given)[0].double().numpy()

    start, options = np.zeros(len(widths)), {"ftol": 1e-4, "maxiter": 40}
    bounds = [(-8 / unit, 8 / unit) for unit in units.tolist()]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    shares_l, slope, thresholds_c = parts(torch.tensor(best).float())
    return YesNoStack(shares_l, float(slope), thresholds_c)
