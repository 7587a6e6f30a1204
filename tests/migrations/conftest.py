from contextlib import closing

import pytest

from fewlabels_core.backend import Backend
from fewlabels_core.settings import Settings


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, tmp_path):
    """An installation with no tables."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    (tmp_path / "100% odd?").mkdir()
    with closing(
        Backend(Settings(data_dir=tmp_path / "100% odd?", database_url=url, device="cpu"))
    ) as backend:
        yield backend
