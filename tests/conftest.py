"""Slow imports wait until a fixture needs them."""

import json
from contextlib import closing

import pytest

from tests.requirements import require_model

pytest_plugins = ["tests.plugin"]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a random DINOv2 that tells colours apart. The browser test runs the real encoder."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    folder = tmp_path_factory.mktemp("encoder")
    config = Dinov2Config(
        hidden_size=32, num_hidden_layers=2, num_attention_heads=2, patch_size=28, image_size=224
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        Dinov2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A folder with a narrow, random ResNet in timm's format. `test_real_backbones` runs the real ones."""
    import timm
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("backbone")
    arguments = {"channels": [8, 16, 32, 32], "stem_width": 8}
    inputs = {"mean": [0.5] * 3, "std": [0.25] * 3}
    config = {"architecture": "test_resnet", "model_args": arguments, "pretrained_cfg": inputs}
    (folder / "config.json").write_text(json.dumps(config))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        save_file(timm.create_model("test_resnet", **arguments).state_dict(), folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def tiny_sentence_encoder(tmp_path_factory):
    from tests.texts import tiny_text_model

    return tiny_text_model(tmp_path_factory.mktemp("sentence-encoder"))


@pytest.fixture(scope="session")
def real_model():
    """The default encoder's folder, or FEWLABELS_ENCODER's."""
    from fewlabels_core.settings import Settings

    return require_model(Settings().encoder)


@pytest.fixture(scope="session")
def real_backbone():
    from fewlabels_core.settings import SMALL_BACKBONE

    return require_model(SMALL_BACKBONE)


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """A file to copy, which is quicker than migrating."""
    from fewlabels_core.database.sqlite import Sqlite
    from fewlabels_migrations import upgrade

    path = tmp_path_factory.mktemp("sqlite") / "fewlabels.db"
    with closing(Sqlite(path)) as template:
        upgrade(template)
    return path


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """Its database `migrated` is a template."""
    from fewlabels_core.database.postgres import Postgres
    from fewlabels_migrations import upgrade
    from tests.services import running_postgres

    with running_postgres(tmp_path_factory.mktemp("postgres") / "log", syncs=False) as server:
        with closing(Postgres(server.new_database("migrated"), 15)) as template:
            upgrade(template)
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    from tests.services import S3

    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server
