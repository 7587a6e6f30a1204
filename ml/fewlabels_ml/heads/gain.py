"""What a trained network adds to the other views, by leave-one-out scores."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, nll_loss

from fewlabels_ml.blocks import TRAINED
from fewlabels_ml.heads.answers import Answers
from fewlabels_ml.heads.labels import YES, Labels
from fewlabels_ml.heads.multi_label import YesNoAnswers, linear_terms
from fewlabels_ml.heads.stacking import fit_stack, fit_yes_no_stack
from fewlabels_ml.heads.terms import Term, terms_of
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import encoder_of
from fewlabels_ml.statistics.calibration import log_chances

_LATEST_LABELS = 2000


class Gain(NamedTuple):
    # The labels that were left out in turn. The network learned from none of them.
    tested: int
    errors_with: int
    errors_without: int
    # Log loss in nats, summed over those labels.
    loss_with: float
    loss_without: float


def network_gain(space: Space, labels: Labels) -> Gain | None:
    """None unless the space has a trained network's views beside others."""
    terms = terms_of(space)
    trained = torch.tensor([encoder_of(term.view) == TRAINED for term in terms])
    if not trained.any():
        return None
    labels = labels.finest()
    latest = labels.take(labels.independent()[-_LATEST_LABELS:])
    if labels.is_multi_label:
        return _yes_no_gain(space, latest)
    answers = Answers.of(space, latest, latest.rows[:0], "cpu")
    if not (tested := answers.telling & ~answers.memorized).any():
        return Gain(0, 0, 0, 0.0, 0.0)
    scores = answers.left_out(terms, torch.ones_like(answers.targets[:, :1]))[:, tested, :-1]
    classes = answers.targets[tested].argmax(1)
    errors_with, loss_with = _stacked(scores, classes, answers.untaught)
    errors_without, loss_without = _stacked(scores[~trained], classes, answers.untaught)
    return Gain(len(classes), errors_with, errors_without, loss_with, loss_without)


def _stacked(scores_lnc: Tensor, classes_n: Tensor, untaught: int) -> tuple[int, float]:
    shares_l, inverse_temperature = fit_stack(scores_lnc, classes_n, untaught)
    logits_nc = inverse_temperature * scores_lnc.permute(1, 2, 0) @ shares_l
    errors = int((logits_nc.argmax(1) != classes_n).sum())
    return errors, float(nll_loss(log_chances(logits_nc, untaught), classes_n, reduction="sum"))


def _yes_no_gain(space: Space, labels: Labels) -> Gain:
    """An answer is an error if any of its classes is."""
    answers, terms = YesNoAnswers(space, labels, np.arange(len(labels.rows)), "cpu"), linear_terms(space)
    counts_nc, is_yes_nc = answers.telling_tc & ~answers.memorized_t[:, None], answers.said_tc == YES

    def stacked(some: list[Term]) -> tuple[int, float]:
        scores_lnc = answers.left_out(some)
        logits_nc = fit_yes_no_stack(scores_lnc, is_yes_nc, counts_nc).logits(scores_lnc)
        losses_nc = binary_cross_entropy_with_logits(logits_nc, is_yes_nc.float(), reduction="none")
        return int((((logits_nc >= 0) != is_yes_nc) & counts_nc).any(1).sum()), float(
            losses_nc[counts_nc].sum()
        )

    errors_with, loss_with = stacked(terms)
    errors_without, loss_without = stacked([term for term in terms if encoder_of(term.view) != TRAINED])
    return Gain(int(counts_nc.any(1).sum()), errors_with, errors_without, loss_with, loss_without)
