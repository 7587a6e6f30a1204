import pytest

from tests.running import running_fewlabels


@pytest.fixture(scope="module")
def running(tiny_encoder, tmp_path_factory):
    """The real server, broker and workers. Its data folder is `data`."""
    folder = tmp_path_factory.mktemp("running")
    settings = {"FEWLABELS_ENCODER": str(tiny_encoder), "FEWLABELS_CACHE_DIR": str(folder / "cache")}
    with running_fewlabels(folder / "data", env=settings) as started:
        started.data = folder / "data"
        yield started
