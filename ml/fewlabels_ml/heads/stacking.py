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
# For yes-or-no answers. A class departs from the others only as far as its own answers bear out.
YES_NO_SHARE_WIDTH, CLASS_SHARE_WIDTH = 1.0, 0.5
USUAL_SLOPE, SLOPE_WIDTH = 8.0, 0.3
# Of a threshold's logit, which is about 0: halfway between no and yes.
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
    shares_lc: Tensor
    inverse_temperature: float
    # Between 0 and 1.
    thresholds_c: Tensor

    def logits(self, scores_lnc: Tensor) -> Tensor:
        return self.inverse_temperature * ((self.shares_lc[:, None] * scores_lnc).sum(0) - self.thresholds_c)


def fit_yes_no_stack(scores_lnc: Tensor, is_yes_nc: Tensor, counts_nc: Tensor) -> YesNoStack:
    """By the log loss of the answers that count. Each parameter has a shared part and one for each class."""
    terms, _, classes = scores_lnc.shape
    scores_cln = scores_lnc.permute(2, 0, 1).contiguous()
    targets_cn, counts_cn = (part.T.float().contiguous() for part in (is_yes_nc, counts_nc))
    # The rows are the terms' shares, the threshold and the slope. The first column is shared.
    widths = torch.tensor(
        [[YES_NO_SHARE_WIDTH] + [CLASS_SHARE_WIDTH] * classes] * terms
        + [[THRESHOLD_WIDTH] + [CLASS_THRESHOLD_WIDTH] * classes, [SLOPE_WIDTH] + [0.0] * classes]
    )
    # All classes pull on a shared part, so in these units the loss is about as steep in every direction.
    units = torch.tensor([classes**-0.5] + [1.0] * classes).expand_as(widths)

    def parts(deviations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logs = deviations * widths
        logs = logs[:, :1] + logs[:, 1:]
        return logs[:-2].softmax(0), USUAL_SLOPE * logs[-1, 0].exp(), logs[-2].sigmoid()

    def loss(given: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        with torch.enable_grad():
            deviations = units * (flat := torch.tensor(given).float().requires_grad_()).view_as(widths)
            shares_lc, slope, thresholds_c = parts(deviations)
            logits_cn = torch.baddbmm(
                -slope * thresholds_c[:, None, None], slope * shares_lc.T[:, None], scores_cln
            )[:, 0]
            misfit = binary_cross_entropy_with_logits(logits_cn, targets_cn, counts_cn, reduction="sum")
            total = misfit + deviations.square().sum() / 2
            return float(total.detach()), torch.autograd.grad(total, flat)[0].double().numpy()

    options = {"ftol": 1e-4, "maxiter": 40}
    best = minimize(loss, np.zeros(widths.numel()), jac=True, method="L-BFGS-B", options=options).x
    shares_lc, slope, thresholds_c = parts(units * torch.tensor(best).float().view_as(widths))
    return YesNoStack(shares_lc, float(slope), thresholds_c)
