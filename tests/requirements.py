"""What a test needs from outside: without it the test skips and says why, and under CI=true it fails."""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest


def missing(advice: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(advice, pytrace=False)
    pytest.skip(advice)


def require_program(*names: str, install: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not on PATH; install it with: {install}")


def require_dataset(name: str) -> Path:
    root = os.environ.get("FEWLABELS_TEST_DATA")
    if root and (Path(root) / name).is_dir():
        return Path(root) / name
    return missing(f"set FEWLABELS_TEST_DATA to a folder that holds {name}/ (see docs/development.md)")
