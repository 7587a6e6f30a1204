import json
import os
import subprocess

import pytest

from fewlabels import Client
from tests.running import COMMAND, running_fewlabels


@pytest.fixture(scope="package")
def running(tiny_encoder, tiny_backbone, tiny_sentence_encoder, tmp_path_factory):
    """The real server, broker and workers. Its data folder is `data`, and its variables are `settings`."""
    folder = tmp_path_factory.mktemp("running")
    settings = {"FEWLABELS_ENCODER": str(tiny_encoder), "FEWLABELS_CACHE_DIR": str(folder / "cache")}
    settings |= {"FEWLABELS_BACKBONES": str(tiny_backbone), "FEWLABELS_CHECKPOINT_SECONDS": "0.5"}
    settings |= {"FEWLABELS_SENTENCE_ENCODER": str(tiny_sentence_encoder)}
    with running_fewlabels(folder / "data", env=settings) as started:
        started.data, started.settings = folder / "data", settings
        yield started


@pytest.fixture
def client(running):
    with Client(running.url, running.token) as opened:
        yield opened


@pytest.fixture
def command(running, tmp_path):
    def run(*arguments, code=0, **variables):
        settings = {"FEWLABELS_URL": running.url, "FEWLABELS_TOKEN": running.token} | variables
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=os.environ | settings,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run
