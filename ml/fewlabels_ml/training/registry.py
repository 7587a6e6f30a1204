"""The methods of both media, by name."""

from fewlabels_ml.training.examples import Examples
from fewlabels_ml.training.method import Method, Supervised
from fewlabels_ml.training.methods import METHODS
from fewlabels_ml.training.text import TEXT_METHODS


def method_for(name: str, examples: Examples) -> type[Method]:
    return (METHODS if examples.texts is None else TEXT_METHODS)[name]


def needs_labels(name: str) -> bool:
    """Heads and chains have no class, and all need labels."""
    kind = METHODS.get(name) or TEXT_METHODS.get(name)
    return kind is None or issubclass(kind, Supervised)
