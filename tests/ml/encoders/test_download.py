"""The real hub client against a small hub on loopback. The `real_model` fixture uses the real hub."""

import hashlib
import json
import re
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from transformers import AutoModel

from fewlabels.local.encoders import download
from fewlabels_core.settings import Settings
from fewlabels_ml.encoders import EncoderUnavailable, load_encoder
from fewlabels_ml.encoders.download import model_folder

NAME = "someone/tiny"


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, revision, file = re.fullmatch("/(.+?)/resolve/(.+?)/(.+)", self.path).groups()
        commit = self.server.branches.get(revision, revision)
        content = self.server.files.get(file) if name != "someone/else" and len(commit) == 40 else None
        self.server.commits.add(commit)
        self.server.requests.append((self.command, file))
        if content is None or (self.command, file) in self.server.refused:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


def point_client_at(monkeypatch, port):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )


@pytest.fixture
def hub(tiny_encoder, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files = {path.name: path.read_bytes() for path in tiny_encoder.iterdir()}
        server.requests, server.refused = [], set()
        server.branches, server.commits = {"main": "c" * 40, "refs%2Fpr%2F1": "b" * 40}, set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        point_client_at(monkeypatch, server.server_port)
        yield server
        server.shutdown()


def test_only_the_first_load_uses_the_network(hub, tiny_encoder, tmp_path):
    downloaded = load_encoder(NAME, tmp_path, "cpu")
    assert downloaded.version == load_encoder(str(tiny_encoder), tmp_path, "cpu").version
    hub.requests.clear()
    assert load_encoder(NAME, tmp_path, "cpu").version == downloaded.version
    assert hub.requests == []


def test_the_default_models_come_from_fixed_commits_and_not_from_main(hub, tmp_path):
    defaults = Settings.model_construct()
    names = [defaults.encoder, defaults.text_encoder, *defaults.backbones]
    for name in names:
        model_folder(name, tmp_path)
    assert len(hub.commits) == len(names) and hub.branches["main"] not in hub.commits


def test_a_download_from_before_the_pin_stays_in_use(hub, tiny_encoder, tmp_path):
    cached = shutil.copytree(tiny_encoder, tmp_path / "encoders" / "facebook--dinov2-small")
    assert model_folder("facebook/dinov2-small", tmp_path) == cached and hub.requests == []


@pytest.mark.parametrize("revision", ["b" * 40, "refs/pr/1"])
def test_a_name_can_pin_its_revision(hub, tmp_path, revision):
    latest = model_folder(NAME, tmp_path)
    hub.commits.clear()
    pinned = model_folder(f"{NAME}@{revision}", tmp_path)
    assert hub.commits == {"b" * 40} and pinned != latest and pinned.parent == latest.parent
    with pytest.raises(EncoderUnavailable, match=r"no public model .* at v9"):
        model_folder(f"{NAME}@v9", tmp_path)


def test_shards_are_downloaded_and_carried_over(hub, tiny_encoder, tmp_path, monkeypatch):
    AutoModel.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "shards", max_shard_size="60KB")
    hub.files = {path.name: path.read_bytes() for path in (tmp_path / "shards").iterdir()}
    for name, value in {"ENCODER": NAME, "BACKBONES": NAME, "CACHE_DIR": tmp_path / "cache"}.items():
        monkeypatch.setenv(f"FEWLABELS_{name}", str(value))
    monkeypatch.setenv("FEWLABELS_SENTENCE_ENCODER", str(tmp_path))  # a folder is not carried
    download(tmp_path / "carry")
    hub.requests.clear()
    carried = model_folder(NAME, tmp_path / "carry")
    assert {path.name: path.read_bytes() for path in carried.iterdir()} == hub.files
    assert len(hub.files) > 3 and hub.requests == []


def test_an_index_cannot_name_a_file_outside_its_folder(hub, tmp_path):
    del hub.files["model.safetensors"]
    hub.files["model.safetensors.index.json"] = json.dumps({"weight_map": {"a": "../a.safetensors"}}).encode()
    with pytest.raises(EncoderUnavailable, match=r"index\.json is damaged"):
        model_folder(NAME, tmp_path)


def test_callers_at_once_share_one_download(hub, tmp_path):
    with ThreadPoolExecutor(4) as threads:
        (folder,) = set(threads.map(lambda _: model_folder(NAME, tmp_path), range(4)))
    assert (folder / "model.safetensors").read_bytes() == hub.files["model.safetensors"]
    assert hub.requests.count(("GET", "model.safetensors")) == 1


def test_a_download_that_fails_halfway_is_finished_by_the_next_load(hub, tmp_path):
    hub.refused.add(("GET", "model.safetensors"))
    with pytest.raises(EncoderUnavailable, match="could not be downloaded"):
        load_encoder(NAME, tmp_path, "cpu")
    hub.refused.clear()
    assert load_encoder(NAME, tmp_path, "cpu").width == 32


def test_a_damaged_download_says_how_to_get_a_new_one(hub, tmp_path):
    (model_folder(NAME, tmp_path) / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(EncoderUnavailable, match=r"someone--tiny .* is damaged .* Delete that folder"):
        load_encoder(NAME, tmp_path, "cpu")


def test_an_unknown_model(hub, tmp_path):
    with pytest.raises(EncoderUnavailable, match=r"someone/else could not be downloaded: .* no public model"):
        load_encoder("someone/else", tmp_path, "cpu")


def test_offline_mode(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(EncoderUnavailable, match="HF_HUB_OFFLINE forbids it"):
        load_encoder(NAME, tmp_path, "cpu")


@pytest.mark.timeout(15)
def test_a_hub_that_cannot_be_reached_fails_without_long_retries(tmp_path, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        point_client_at(monkeypatch, not_listening.getsockname()[1])
        with pytest.raises(EncoderUnavailable, match="the model hub cannot be reached"):
            load_encoder(NAME, tmp_path, "cpu")


def test_a_cache_that_cannot_be_written(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EncoderUnavailable, match=r"could not be prepared: .*Not a directory"):
        load_encoder(NAME, tmp_path / "file", "cpu")


@pytest.mark.parametrize("name", ["", "dinov2", "/no/such/folder", "../up/there"])
def test_neither_a_folder_nor_a_name(hub, tmp_path, name):
    with pytest.raises(EncoderUnavailable, match="neither a folder nor a model name"):
        load_encoder(name, tmp_path, "cpu")


def test_the_preprocessor_config_comes_along(hub, tmp_path):
    hub.files["preprocessor_config.json"] = b'{"image_std": 0.5}'
    assert (model_folder(NAME, tmp_path) / "preprocessor_config.json").read_bytes() == b'{"image_std": 0.5}'
