"""Ways to choose the next images. See docs/learning.md.

A strategy takes the candidates, the model's belief (None before the first label) and a count that is at most
the number of open candidates. It answers that many distinct open candidates, the best first.
"""

from collections.abc import Callable

from fewlabels_ml.strategies import uncertainty
from fewlabels_ml.strategies.belief import Belief
from fewlabels_ml.strategies.candidates import Batch, Candidates, pick_random
from fewlabels_ml.strategies.coverage import pick_coverage
from fewlabels_ml.strategies.shortlist import pick_batchbald
from fewlabels_ml.strategies.value import pick_voi

__all__ = ["STRATEGIES", "Batch", "Belief", "Candidates", "Strategy"]

Strategy = Callable[[Candidates, Belief | None, int], Batch]


def _once_two_classes_are_seen(pick: Callable[[Candidates, Belief, int], Batch]) -> Strategy:
    """Until then a model has nothing to be unsure between, and coverage stands in."""

    def strategy(candidates: Candidates, belief: Belief | None, count: int) -> Batch:
        if belief is None or belief.fitted.taught.sum() < 2:
            return pick_coverage(candidates, count)
        return pick(candidates, belief, count)

    return strategy


STRATEGIES: dict[str, Strategy] = {
    "batchbald": _once_two_classes_are_seen(pick_batchbald),
    "batchbald-plain": _once_two_classes_are_seen(uncertainty.pick_plain_batchbald),
    "bald": _once_two_classes_are_seen(uncertainty.pick_bald),
    "powerbald": _once_two_classes_are_seen(uncertainty.pick_powerbald),
    "entropy": _once_two_classes_are_seen(uncertainty.pick_entropy),
    "margin": _once_two_classes_are_seen(uncertainty.pick_margin),
    "voi": _once_two_classes_are_seen(pick_voi),
    "coverage": lambda candidates, _, count: pick_coverage(candidates, count),
    "random": lambda candidates, _, count: pick_random(candidates, count),
}
