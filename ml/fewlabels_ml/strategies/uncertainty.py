"""Strategies that judge each image alone, and BatchBALD with no shortlist."""

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_ml.heads.outputs import margin
from fewlabels_ml.heads.posterior import Posterior
from fewlabels_ml.statistics.information import entropy
from fewlabels_ml.strategies.candidates import Batch, Candidates


def pick_entropy(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    chances_nqo = posterior.outputs.questions(posterior.probabilities)
    return candidates.best(entropy(chances_nqo).sum(1), count, "uncertain")


def pick_margin(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    chances_nqo = posterior.outputs.questions(posterior.probabilities)
    return candidates.best(-margin(chances_nqo).amin(1), count, "uncertain")


def pick_bald(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    positions = _affordable(candidates, posterior, count)
    information_n = posterior.bald(positions, candidates.asked, candidates.new_seed())
    return _uncertain(positions, information_n.topk(count).indices.tolist())


def pick_powerbald(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    """Kirsch et al., 2023: draws without replacement, in proportion to BALD, by adding Gumbel noise."""
    positions = _affordable(candidates, posterior, count)
    information_n = posterior.bald(positions, candidates.asked, candidates.new_seed())
    noise_n = torch.from_numpy(candidates.random.gumbel(size=len(positions)))
    perturbed_n = information_n.cpu().clamp(min=1e-12).log() + noise_n
    return _uncertain(positions, perturbed_n.topk(count).indices.tolist())


def pick_plain_batchbald(candidates: Candidates, posterior: Posterior, count: int) -> Batch:
    positions = _affordable(candidates, posterior, count)
    probs_nkc = posterior.sample(positions, candidates.asked, candidates.new_seed())
    # Fewer outcomes with many classes, whose cost is the product of the two.
    outcomes = min(max(5000 // probs_nkc.shape[2], 50), 1000)
    order = posterior.outputs.batchbald(probs_nkc, count, outcomes, candidates.new_seed())
    return _uncertain(positions, order)


def _affordable(candidates: Candidates, posterior: Posterior, count: int) -> NDArray[np.int64]:
    return np.flatnonzero(candidates.open)[: max(posterior.affordable(), count)]


def _uncertain(positions: NDArray[np.int64], order: list[int]) -> Batch:
    return [(int(position), "uncertain") for position in positions[order]]
