import pytest

from tests.installation import backend, site

__all__ = ["backend", "site"]


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request):
    return request.param
