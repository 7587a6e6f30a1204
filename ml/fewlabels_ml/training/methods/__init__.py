"""A file for each training method: `pseudo-label` is the class `PseudoLabel` in `pseudo_label.py`."""

from importlib import import_module
from pkgutil import iter_modules

from fewlabels_ml.training.method import Method


def _method_in(file: str) -> type[Method]:
    for name, found in vars(import_module(f"{__name__}.{file}")).items():
        if name.lower() == file.replace("_", "") and isinstance(found, type) and issubclass(found, Method):
            return found
    raise ImportError(f"{__name__}.{file} holds no Method that is named like the file")


METHODS = {file.name.replace("_", "-"): _method_in(file.name) for file in iter_modules(__path__)}


def is_on_embeddings(method: str) -> bool:
    return method in METHODS and METHODS[method].body is not None
