"""word2vec (Mikolov et al., 2013) with negative sampling, by gensim."""

import numpy as np

from fewlabels_ml.encoders.errors import EncoderUnavailable
from fewlabels_ml.text.from_pool.corpus import CONTEXT, Corpus
from fewlabels_ml.text.from_pool.counting import mean_of_words
from fewlabels_ml.text.pool_networks import WordBag

_WIDTH = 128
# A small pool is read more often, to about this many tokens in all.
_TOKENS, _MOST_EPOCHS = 4_000_000, 40


def fit_cbow(corpus: Corpus) -> WordBag:
    return _fit(corpus, skipgram=False)


def fit_skipgram(corpus: Corpus) -> WordBag:
    return _fit(corpus, skipgram=True)


def _fit(corpus: Corpus, skipgram: bool) -> WordBag:
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise EncoderUnavailable(
            "word2vec needs gensim, which has no build for Python 3.14 or newer. Use an older Python, or "
            "choose ppmi or glove."
        ) from error
    vectors = np.zeros((corpus.vocabulary, _WIDTH), np.float32)
    if tokens := len(corpus.tokens[1]):
        model = Word2Vec(
            [window[1:-1] for window in corpus.windows],
            vector_size=_WIDTH,
            sg=int(skipgram),
            alpha=0.025 if skipgram else 0.05,
            window=CONTEXT,
            min_count=1,
            epochs=min(_MOST_EPOCHS, -(-_TOKENS // tokens)),
            seed=corpus.seed,
            workers=1,  # with more, the result is not repeatable
        )
        vectors[model.wv.index_to_key] = model.wv.vectors
    return mean_of_words(corpus, vectors)
