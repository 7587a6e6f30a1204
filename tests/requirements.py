"""What a test needs from outside: without it the test skips and says why, and under CI=true it fails.

Such a test is also a slow one, which `make check` leaves out.
"""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import NoReturn

import pytest

ONLY_QUICK = bool(os.environ.get("FEWLABELS_TEST_QUICK"))
TEST_DATA = Path(os.environ.get("FEWLABELS_TEST_DATA") or Path(__file__).parents[1] / "test-data").resolve()


def skip_if_quick() -> None:
    if ONLY_QUICK:
        pytest.skip("slow; `make test` runs them")


def missing(advice: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(advice, pytrace=False)
    pytest.skip(advice)


def require_program(*names: str, install: str) -> str:
    skip_if_quick()
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not on PATH; install it with: {install}")


def require_dataset(name: str) -> Path:
    skip_if_quick()
    if not (TEST_DATA / name).is_dir():
        missing(f"the real images are not in {TEST_DATA}; download them with: make test-data")
    return TEST_DATA / name


def require_model(name: str, *also: str) -> Path:
    """Its folder in the user's cache, with `also` beside the weights. Downloads it if need be."""
    return _required(name, also)


def require_text_model(name: str) -> Path:
    """The same with its tokenizer and its pooling."""
    return _required(name, None)


def _required(name: str, also: tuple[str, ...] | None) -> Path:
    skip_if_quick()
    found = _model_or_problem(name, also)
    return found if isinstance(found, Path) else missing(f"{found} Let the tests reach huggingface.co once.")


@cache  # finding that there is no network takes seconds
def _model_or_problem(name: str, also: tuple[str, ...] | None) -> Path | str:
    from fewlabels_core.settings import Settings
    from fewlabels_ml.encoders import EncoderUnavailable
    from fewlabels_ml.encoders.download import model_folder
    from fewlabels_ml.text.model_files import text_model_folder

    try:
        cache_dir = Settings().cache_dir
        return text_model_folder(name, cache_dir) if also is None else model_folder(name, cache_dir, also)
    except EncoderUnavailable as error:
        return str(error)
