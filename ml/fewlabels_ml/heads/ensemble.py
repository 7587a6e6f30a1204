"""The terms' shares, and each term's regression, from people's answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewlabels_ml.blocks import TRAINED
from fewlabels_ml.heads.answers import NOISE, Answers
from fewlabels_ml.heads.label_noise import fit_despite_noise
from fewlabels_ml.heads.labels import evenly
from fewlabels_ml.heads.regression import Regression, with_intercept
from fewlabels_ml.heads.stacking import fit_stack
from fewlabels_ml.heads.terms import Shares, Term, centres_name, inputs_of, sketch, terms_of
from fewlabels_ml.space.views import Rows, encoder_of

# A term with less is left out, which saves its time.
_LEAST_SHARE = 0.03
_TESTS_FOR_HALF = 20
# Weights, calibration and kernels use at most this many answers, so that they stay quick.
MOST_CHOSEN = 2000


@dataclass(frozen=True)
class Ensemble:
    """Its size does not grow with the answers."""

    shares: Shares
    inverse_temperature: float
    left_out_error: float | None
    # On the sketch, for the covariance.
    sketched: Regression
    regressions: Mapping[Term, Regression]
    kernel_weights: Mapping[Term, Tensor]
    centres: Mapping[str, Tensor]

    def with_answers(self, later: Answers, class_sizes: Tensor) -> "Ensemble":
        """The linear terms learn from these too. `class_sizes` counts the earlier answers and the later."""
        inputs = with_intercept(sketch(later.points, self.shares))
        sketched, roots = fit_despite_noise(
            inputs, later.targets, NOISE, later.untaught, (self.sketched, class_sizes)
        )
        regressions = {term: each + later.linear(term, roots) for term, each in self.regressions.items()}
        return replace(self, sketched=sketched, regressions=regressions)


def chosen_places(answers: Answers) -> Rows:
    return evenly(answers.independent, MOST_CHOSEN)


def earned_shares(terms: list[Term], tested: int) -> Tensor:
    """A factor on each. The prior would give a trained network its part before any label has tested it."""
    earned = tested / (tested + _TESTS_FOR_HALF)
    return torch.tensor([earned if encoder_of(term.view) == TRAINED else 1.0 for term in terms])


def kept_shares(weights: Tensor) -> Tensor:
    shares = normalize(weights, p=1, dim=0)
    return normalize(shares * (shares >= min(_LEAST_SHARE, float(shares.max()))), p=1, dim=0)


class Weighing:
    """How much each term counts, and how far each answer is trusted."""

    def __init__(self, answers: Answers, kernels: bool = True) -> None:
        self._answers, self._places = answers, chosen_places(answers)
        self._chosen = chosen = answers.take(self._places)
        terms = [term for term in terms_of(answers.space) if kernels or not term.has_kernel]
        scores = chosen.left_out(terms, torch.ones_like(chosen.targets[:, :1]))[:, chosen.telling, :-1].cpu()
        classes = chosen.targets[chosen.telling].argmax(1).cpu()
        stack = fit_stack(scores, classes, chosen.untaught)
        earned = earned_shares(terms, int((chosen.telling & ~chosen.memorized).sum()))
        # A kernel learns from the chosen answers alone, while the other terms go on to learn from all.
        part = len(self._places) / len(answers.independent)
        seen = torch.tensor([part if term.has_kernel else 1 for term in terms])
        kept = kept_shares(stack.shares * earned * seen)
        self._shares = {term: share for term, share in zip(terms, kept.tolist(), strict=True) if share}
        wrong = (scores.permute(1, 2, 0) @ kept).argmax(1) != classes
        self._left_out_error = float(wrong.float().mean()) if len(wrong) else None
        self._inverse_temperature = stack.inverse_temperature
        inputs = with_intercept(sketch(answers.points, self._shares))
        self._sketched, self._roots = fit_despite_noise(inputs, answers.targets, NOISE, chosen.untaught)
        curved = [term for term in self._shares if term.has_kernel]
        self._kernels = {term: chosen.curved(term, self._roots[self._places]) for term in curved}
        self._centres = {centres_name(term): chosen.points(term.look).half() for term in curved}

    def ensemble(self) -> Ensemble:
        return Ensemble(
            self._shares,
            self._inverse_temperature,
            self._left_out_error,
            self._sketched,
            {term: self._answers.linear(term, self._roots) for term in self._shares if not term.has_kernel},
            {term: kernel.mean() for term, kernel in self._kernels.items()},
            self._centres,
        )

    def left_out_scores(self) -> Tensor:
        """[answers, the targets' columns]"""
        answers, total = self._answers, torch.zeros_like(self._answers.targets)
        counted = torch.zeros_like(self._roots)
        # Term by term: with many labels and classes, their scores would not fit in memory together.
        for term, share in self._shares.items():
            if kernel := self._kernels.get(term):
                scores = with_intercept(inputs_of(answers.points, term, self._centres)) @ kernel.mean()
                scores[self._places] = kernel.left_out()
            else:
                scores = answers.left_out([term], self._roots)[0]
            # A network cannot leave out what it has learned, so the other terms take its share.
            shares = share * ~(answers.memorized[:, None] & (encoder_of(term.view) == TRAINED))
            total, counted = total.addcmul_(shares, scores), counted + shares
        return total / counted.clamp(min=_LEAST_SHARE)
