import pytest

from tests.installation import Installation, backend

__all__ = ["backend"]


@pytest.fixture
def site(backend, tiny_encoder, tmp_path_factory):
    backend.settings.encoder = str(tiny_encoder)
    backend.settings.cache_dir = tmp_path_factory.getbasetemp() / "cache"
    return Installation(backend)
