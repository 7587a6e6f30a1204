"""The real hub client against a small hub on loopback. The `real_model` fixture uses the real hub."""

import hashlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from fewlabels_ml.encoders import EncoderUnavailable, load_encoder
from fewlabels_ml.encoders.download import model_folder

NAME = "someone/tiny"


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.path.rpartition("/")[2]
        content = self.server.files.get(file) if self.path.startswith(f"/{NAME}/resolve/") else None
        self.server.requests.append((self.command, file))
        if content is None or (self.command, file) in self.server.refused:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", "c" * 40)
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
