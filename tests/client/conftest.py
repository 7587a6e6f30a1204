import pytest

from fewlabels import Client
from tests.running import running_fewlabels


@pytest.fixture(scope="package")
def running(tiny_encoder, tiny_backbone, tmp_path_factory):
    """The real server, broker and workers. Its data folder is `data`, and its variables are `settings`."""
    folder = tmp_path_factory.mktemp("running")
    settings = {"FEWLABELS_ENCODER": str(tiny_encoder), "FEWLABELS_CACHE_DIR": str(folder / "cache")}
    settings |= {"FEWLABELS_BACKBONES": str(tiny_backbone), "FEWLABELS_CHECKPOINT_SECONDS": "0.5"}
    with running_fewlabels(folder / "data", env=settings) as started:
        started.data, started.settings = folder / "data", settings
        yield started


@pytest.fixture
def client(running):
    with Client(running.url, running.token) as opened:
        yield opened
