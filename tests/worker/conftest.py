import pytest

from fewlabels_core.pool import reembedding
from tests.installation import Installation, backend, storage

__all__ = ["backend", "storage"]


@pytest.fixture
def site(backend, tiny_encoder, tiny_backbone, tiny_sentence_encoder, tmp_path_factory):
    backend.settings.encoder = str(tiny_encoder)
    backend.settings.sentence_encoder = str(tiny_sentence_encoder)
    backend.settings.backbones = [str(tiny_backbone)]
    backend.settings.cache_dir = tmp_path_factory.getbasetemp() / "cache"
    return Installation(backend)


@pytest.fixture
def no_reserve(monkeypatch):
    """For a test that counts on every image of a larger pool to teach, and to show its prediction."""
    monkeypatch.setattr(reembedding, "MIN_POOL", float("inf"))


@pytest.fixture
def project(site):
    """Three labels in each of three classes, and no reserve."""
    project = site.project(images=30)
    project.label_truly(sorted(project.images(), key=lambda image: image.number)[:9])
    site.work()
    return project
