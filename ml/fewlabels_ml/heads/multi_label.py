"""The head for several labels an item: the linear terms, with a yes-or-no regression for each class.

Names carry the axis order: l terms, n answers or items, t tested answers, d features, c classes.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fewlabels_ml.heads.answers import NOISE, abstaining
from fewlabels_ml.heads.ensemble import MOST_CHOSEN, earned_shares, kept_shares
from fewlabels_ml.heads.incremental import yes_regressions
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES, Labels, evenly
from fewlabels_ml.heads.masked import Masks
from fewlabels_ml.heads.model import Model
from fewlabels_ml.heads.outputs import MULTI_LABEL
from fewlabels_ml.heads.pseudo_labels import graph_yeses, guess_worth
from fewlabels_ml.heads.regression import INTERCEPT, Regression, with_intercept
from fewlabels_ml.heads.stacking import YesNoStack, fit_yes_no_stack
from fewlabels_ml.heads.terms import Term, described, sketch, terms_of
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows

YES_NO_NOISE = 0.3
_LATEST_SKETCHED = 8192


class YesNoAnswers:
    """Each term's regressions. `tested` are the places of the answers to leave out in turn."""

    def __init__(self, space: Space, labels: Labels, tested: Rows, device: str) -> None:
        self._masks = Masks(labels, tested, device)
        self._points = space.at(labels.rows[self._masks.in_play], device)
        self.said_tc = torch.tensor(labels.classes[tested])
        self.memorized_t = torch.tensor(np.isin(labels.rows[tested], labels.memorized))
        # Leaving out a class's only yes or only no says nothing about the class that has it.
        can_tell = np.minimum(labels.sizes(), np.count_nonzero(labels.classes == NO, axis=0)) > 1
        self.telling_tc = (self.said_tc != UNKNOWN) & torch.tensor(can_tell)
        self._common = yes_regressions(space, labels.take(self._masks.is_common), YES_NO_NOISE, device)
        self._fits: dict[Term, tuple[Tensor, Tensor]] = {}

    def weights(self, term: Term, guessed: Regression | None = None) -> Tensor:
        return self._fit(term, guessed)[0] if guessed else self._fitted(term)[0]

    def left_out(self, terms: list[Term]) -> Tensor:
        """[l, t, c]"""
        return abstaining(torch.stack([self._fitted(term)[1] for term in terms]), terms, self.memorized_t)

    def stack(self, terms: list[Term]) -> YesNoStack:
        return fit_yes_no_stack(self.left_out(terms), self.said_tc == YES, self.telling_tc)

    def _fitted(self, term: Term) -> tuple[Tensor, Tensor]:
        if term not in self._fits:
            self._fits[term] = self._fit(term, None)
        return self._fits[term]

    def _fit(self, term: Term, guessed: Regression | None) -> tuple[Tensor, Tensor]:
        inputs_nd = with_intercept(self._points(term.look))
        nothing = Regression.fit(inputs_nd[:0], inputs_nd.new_zeros(0, self.said_tc.shape[1]), YES_NO_NOISE)
        weights_dc, left_out_tc = self._masks.fit(guessed or nothing, self._common[term.look], inputs_nd)
        return weights_dc.cpu(), left_out_tc.cpu()


def linear_terms(space: Space) -> list[Term]:
    return [term for term in terms_of(space) if not term.has_kernel]


class YesNoHead:
    """How much each term counts, and from which score each class applies."""

    def __init__(self, space: Space, labels: Labels, device: str) -> None:
        self._space, self._labels, self._device = space, labels, device
        places = evenly(independent := labels.independent(), MOST_CHOSEN)
        if len(independent) == len(labels.rows):
            self._answers = judges = YesNoAnswers(space, labels, places, device)
        else:
            self._answers = YesNoAnswers(space, labels, places[:0], device)
            judges = YesNoAnswers(space, labels.take(places), np.arange(len(places)), device)
        terms = linear_terms(space)
        stack = judges.stack(terms)
        tested = int((judges.telling_tc.any(1) & ~judges.memorized_t).sum())
        shares_l = kept_shares(stack.shares * earned_shares(terms, tested))
        self._shares = {term: share for term, share in zip(terms, shares_l.tolist(), strict=True) if share}
        self._terms, self._stack = list(self._shares), stack._replace(shares=shares_l[shares_l > 0])
        is_wrong_tc = (self._stack.logits(judges.left_out(self._terms)) >= 0) != (judges.said_tc == YES)
        is_wrong_t = (is_wrong_tc & judges.telling_tc).any(1)[judges.telling_tc.any(1)]
        self._left_out_error = float(is_wrong_t.float().mean()) if len(is_wrong_t) else None

    def model(self, method: str) -> Model:
        recipe: dict[str, Any] = {
            "task": MULTI_LABEL,
            "method": method,
            "looks": described(self._shares),
            "noise": YES_NO_NOISE,
            "inverse_temperature": self._stack.inverse_temperature,
            "left_out_error": self._left_out_error,
        }
        weights_dc = self._added({term: self._answers.weights(term) for term in self._terms})
        return Model(weights_dc.numpy(), self._labels.sizes() > 0, recipe)

    def propagated(self, model: Model, rows: Rows) -> Model:
        """The spread terms also learn from what the graph says of these rows."""
        space, labels, device = self._space, self._labels, self._device
        if len(rows) < 2:
            return model
        points = space.at(rows)
        before_nc = model.scores(points)
        view = max(space.spread, key=lambda view: sum(s for t, s in self._shares.items() if t.view == view))
        sources, said, wanted = (torch.tensor(x, device=device) for x in (labels.rows, labels.classes, rows))
        chances_nc = (model.inverse_temperature * before_nc).sigmoid().to(device)
        guesses_nc, guesser = graph_yeses(
            space.graph.weights(view, device), sources, said, wanted, chances_nc
        )
        root = min(1.0, 2 * guess_worth(len(labels.rows) / 2) / len(rows)) ** 0.5
        weights = {}
        for term in self._terms:
            inputs_nd = root * with_intercept(points(term.look)).to(device)
            guessed = Regression.fit(inputs_nd, root * guesses_nc, YES_NO_NOISE) if term.strength else None
            weights[term] = self._answers.weights(term, guessed)
        # Guesses agree with the labels that they came from, so only the head without them can be tested.
        after_dc = self._added(weights)
        after_nc = replace(model, weights=after_dc.numpy()).scores(points)
        after_dc *= (slopes_c := before_nc.std(0) / after_nc.std(0).clamp(min=1e-6))
        after_dc[-1] += (before_nc.mean(0) - slopes_c * after_nc.mean(0)) / INTERCEPT
        has_both = model.taught & (labels.classes == NO).any(0)
        final = np.where(has_both, after_dc.numpy(), model.weights)
        return replace(model, weights=final, recipe=model.recipe | {"pseudo_labels": guesser})

    def sketched(self) -> Regression:
        """One covariance serves all classes, so an answer counts by the share of them that it knows."""
        latest = self._labels.take(slice(-_LATEST_SKETCHED, None))
        inputs_nd = with_intercept(sketch(self._space.at(latest.rows, self._device), self._shares))
        said_nc = torch.tensor(latest.classes, device=self._device)
        roots_n1 = (said_nc != UNKNOWN).float().mean(1, keepdim=True).sqrt()
        targets_nc = ((said_nc == YES).float() - self._stack.thresholds_c.to(self._device)) * (said_nc >= NO)
        return Regression.fit(roots_n1 * inputs_nd, roots_n1 * targets_nc, NOISE)

    def left_out_logits(self) -> tuple[Tensor, Tensor]:
        """For every answer and class; and whether the other answers can judge it."""
        every = YesNoAnswers(self._space, self._labels, np.arange(len(self._labels.rows)), self._device)
        return self._stack.logits(every.left_out(self._terms)), every.telling_tc

    def _added(self, weights: dict[Term, Tensor]) -> Tensor:
        """Shares and thresholds become part of the weights, so a class applies from a score of 0."""
        added_dc = torch.cat([share * weights[term] for term, share in self._shares.items()])
        added_dc[-1] -= self._stack.thresholds_c / INTERCEPT
        return added_dc
