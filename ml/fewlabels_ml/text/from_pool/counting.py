"""Encoders that follow from counts alone: TF-IDF, latent semantic analysis, and PPMI."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from fewlabels_ml.text.from_pool.corpus import SPECIAL_TOKENS, WINDOW, Corpus
from fewlabels_ml.text.network import text_blueprint
from fewlabels_ml.text.pool_networks import HASHED_BAG, WORD_BAG, HashedBag, WordBag

_CHANNELS, _AXES = 1024, 256
# Without it, PMI favours rare contexts (Levy, Goldberg and Dagan, 2015).
_CONTEXT_SMOOTHING = 0.75
Floats = NDArray[np.floating]


def fit_tfidf(corpus: Corpus) -> HashedBag:
    """The commonest words take a channel each, and the rarer ones share them in turn, with random signs."""
    network = HashedBag(text_blueprint(HASHED_BAG, WINDOW, width=_CHANNELS), corpus.tokenizer)
    ranks = np.argsort(-corpus.counts.sum(0), kind="stable").argsort()
    signs = np.random.default_rng(corpus.seed).choice([-1, 1], corpus.vocabulary)
    network.channels.copy_(torch.from_numpy(ranks % _CHANNELS))
    network.weights.data.copy_(torch.from_numpy(signs * idf(corpus)))
    return network


def fit_lsa(corpus: Corpus) -> WordBag:
    topics, _ = _leading_axes(TfidfTransformer(sublinear_tf=True).fit_transform(corpus.counts), corpus.seed)
    return _word_bag(corpus, topics)


def fit_ppmi(corpus: Corpus) -> WordBag:
    pairs = corpus.cooccurrences().tocoo()
    totals = pairs.sum(1)
    contexts = totals**_CONTEXT_SMOOTHING
    pairs.data = np.log(pairs.data * contexts.sum() / (totals[pairs.col] * contexts[pairs.row])).clip(min=0)
    axes, strengths = _leading_axes(pairs.tocsr(), corpus.seed)
    return mean_of_words(corpus, axes * strengths**0.5)


def idf(corpus: Corpus) -> Floats:
    """By token, and 0 for the special ones."""
    weights: Floats = TfidfTransformer().fit(corpus.counts).idf_
    weights[: len(SPECIAL_TOKENS)] = 0
    return weights


def mean_of_words(corpus: Corpus, vectors: Floats) -> WordBag:
    """Each word counts by its IDF, whatever its vector's length. One with a vector of 0 does not count."""
    directions, is_known = normalize(vectors), vectors.any(1, keepdims=True)
    # Words that were learned from a small pool all lean one way.
    centred = directions - is_known * directions.sum(0) / (is_known.sum() + 1)
    return _word_bag(corpus, normalize(centred))


def _word_bag(corpus: Corpus, vectors: Floats) -> WordBag:
    network = WordBag(text_blueprint(WORD_BAG, WINDOW, width=vectors.shape[1]), corpus.tokenizer)
    network.words.weight.data.copy_(torch.from_numpy(vectors * idf(corpus)[:, None]))
    return network


def _leading_axes(matrix: Any, seed: int) -> tuple[Floats, Floats]:
    """The right singular vectors [columns, _AXES] and their values. Those that a small pool lacks are 0."""
    _, strengths, axes = randomized_svd(matrix, min(_AXES, *matrix.shape), n_iter=4, random_state=seed)
    # Rounding leaves traces in unused axes and unseen words, which normalising would blow up.
    is_seen = np.asarray(abs(matrix).sum(0)).reshape(-1, 1) > 0
    kept = axes.T * (strengths > 1e-4 * strengths[0]) * is_seen
    missing = (0, _AXES - len(strengths))
    return np.pad(kept, [(0, 0), missing]), np.pad(strengths, missing)
