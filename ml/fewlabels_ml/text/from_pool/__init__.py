"""Encoders that are fitted on a pool's own texts, in any script and with no download."""

from collections.abc import Callable, Sequence

from fewlabels_ml.text.from_pool.corpus import Corpus, read_corpus
from fewlabels_ml.text.from_pool.counting import fit_lsa, fit_ppmi, fit_tfidf
from fewlabels_ml.text.from_pool.elmo import ELMO_VOCABULARY, fit_elmo
from fewlabels_ml.text.from_pool.glove import fit_glove
from fewlabels_ml.text.from_pool.word2vec import fit_cbow, fit_skipgram
from fewlabels_ml.text.network import TextNetwork

_VOCABULARY = 16_384
FITS: dict[str, Callable[[Corpus], TextNetwork]] = {
    "tfidf": fit_tfidf,
    "lsa": fit_lsa,
    "ppmi": fit_ppmi,
    "word2vec-cbow": fit_cbow,
    "word2vec-skipgram": fit_skipgram,
    "glove": fit_glove,
    "elmo": fit_elmo,
}


def fit_on_pool(name: str, texts: Sequence[str], seed: int = 0, device: str = "cpu") -> TextNetwork:
    """On a sample of bounded size. The result is on the CPU."""
    if name not in FITS:
        raise ValueError(f"there is no pool encoder named {name!r}; choose from {', '.join(FITS)}")
    corpus = read_corpus(texts, ELMO_VOCABULARY if name == "elmo" else _VOCABULARY, seed, device)
    return FITS[name](corpus).cpu().eval()
