"""The names that server and workers must agree on: outcomes, strategies, and their reasons for a pick."""

from typing import Literal, get_args

# What a prediction comes to: a class, "none of these", or unsure, for an image that is unlike the pool.
Outcome = Literal["class", "none", "unsure"]
# Arrays and exported models hold a place in this.
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
AS_CLASS, AS_NONE, UNSURE = range(len(OUTCOMES))

STRATEGIES = {
    "batchbald": "Recommended: a varied choice of the images that teach most about the others.",
    "batchbald-plain": "A varied choice of the images that leave the most doubt. It chases odd ones.",
    "bald": "The images that leave the most doubt, even if they are alike.",
    "powerbald": "A random draw that favours the images that leave more doubt.",
    "entropy": "The images for which many classes seem equally likely.",
    "margin": "The images whose two likeliest classes are closest.",
    "voi": "The images whose label is expected to remove the most mistakes from the pool.",
    "synthesis": "The real image that is closest to an imagined one that would teach most.",
    "coverage": "Typical images from the parts of the pool that have no label yet.",
    "random": "Any image, at random. The model still suggests a class.",
}
# Why a model picked an image, as people read it. The other reasons are in `queue.sources`.
REASONS = {
    "coverage": "Typical of images not covered yet",
    "grid": "The model puts it in this class",
    "informative": "Teaches the model about many others",
    "random": "Picked at random",
    "refine": "Its label leaves some classes open",
    "sought": "May be of the class that is looked for",
    "uncertain": "The model is unsure about it",
}
# Encoders of texts that are fitted on the project's own pool, and so need no download.
POOL_ENCODERS = {
    "tfidf": "Counts words and their parts, and gives rare ones more weight (TF-IDF).",
    "lsa": "Those counts, reduced to the pool's topics (latent semantic analysis).",
    "ppmi": "Words by the company that they keep (positive pointwise mutual information).",
    "word2vec-cbow": "Word vectors that learn to tell a word from its neighbours.",
    "word2vec-skipgram": "Word vectors that learn to tell the neighbours from a word.",
    "glove": "Word vectors that are fitted to how often words meet (GloVe).",
    "elmo": "A small language model that reads each text both ways, in the manner of ELMo.",
}
# Those of a new text project.
TEXT_ENCODERS: tuple[str, ...] = ("sentence",)
