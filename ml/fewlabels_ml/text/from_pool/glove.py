"""GloVe (Pennington, Socher and Manning, 2014): products of vectors are fitted to log co-occurrences."""

import numpy as np
import torch
from torch.nn.functional import embedding

from fewlabels_ml.text.from_pool.corpus import Corpus
from fewlabels_ml.text.from_pool.counting import mean_of_words
from fewlabels_ml.text.pool_networks import WordBag

_WIDTH = 128
# The paper caps a pair's weight at 100 meetings, which few pairs of a pool reach.
_FULL_WEIGHT_AT, _WEIGHT_POWER = 10.0, 0.75
_STEPS, _PAIRS_A_STEP, _RATE = 400, 8192, 0.02


@torch.enable_grad()
def fit_glove(corpus: Corpus) -> WordBag:
    """Pairs are drawn by their weight in the loss, so the time does not grow with the pool."""
    pairs, device = corpus.cooccurrences().tocoo(), corpus.device
    if not pairs.nnz:
        return mean_of_words(corpus, np.zeros((corpus.vocabulary, _WIDTH), np.float32))
    random, size = np.random.default_rng(corpus.seed), min(pairs.nnz, _PAIRS_A_STEP)
    weights = np.minimum(pairs.data.astype(np.float64) / _FULL_WEIGHT_AT, 1) ** _WEIGHT_POWER
    drawn = random.choice(pairs.nnz, (_STEPS, size), p=weights / weights.sum())
    # Of the words and of the contexts. The last channel is the bias.
    start = random.normal(0, 0.01, (2, corpus.vocabulary, _WIDTH + 1)).astype(np.float32)
    tables = [torch.tensor(each, device=device, requires_grad=True) for each in start]
    optimiser = torch.optim.Adam(tables, _RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, _STEPS)
    for batch in drawn:
        words, contexts = (
            embedding(torch.tensor(ids[batch], device=device), table).split([_WIDTH, 1], 1)
            for ids, table in zip((pairs.row, pairs.col), tables, strict=True)
        )
        guesses = (words[0] * contexts[0]).sum(1) + (words[1] + contexts[1])[:, 0]
        optimiser.zero_grad()
        (guesses - torch.tensor(pairs.data[batch], device=device).log()).square().mean().backward()
        optimiser.step()
        schedule.step()
    vectors = (tables[0] + tables[1]).detach()[:, :_WIDTH].cpu().numpy()
    return mean_of_words(corpus, vectors * (pairs.sum(1) > 0)[:, None])
