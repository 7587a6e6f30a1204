"""The broker's connections, against a real Redis that speaks TLS."""

import subprocess

import pytest
from kombu.exceptions import OperationalError

from fewlabels_core.jobs.broker import make_celery
from fewlabels_core.settings import Settings
from tests.requirements import require_program
from tests.services import Service, free_ports


class TlsRedis(Service):
    """Its certificate is its own authority, and names localhost but not 127.0.0.1."""

    def __init__(self, folder):
        [self.port], self.certificate = free_ports(1), folder / "cert.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
        openssl = require_program("openssl", install="apt install openssl")
        subprocess.run(
            [openssl, *request.split(), *names.split()], cwd=folder, check=True, capture_output=True
        )
        tls = f"--tls-port {self.port} --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no"
        server = require_program("redis-server", install="apt install redis-server")
        super().__init__(
            [server, "--bind", "127.0.0.1", "--port", 0, "--save", "", *tls.split()], folder / "log"
        )

    def is_ready(self):
        return "Ready to accept connections" in self.log.read_text()


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with TlsRedis(tmp_path_factory.mktemp("redis")) as server:
        yield server


def celery_at(url):
    return make_celery(Settings(broker_url=url))


@pytest.mark.parametrize("side", ["connection_for_read", "connection_for_write"])
@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("localhost:{port}/0", "self.signed certificate"),
        ("localhost:{port}/0?ssl_ciphers=DEFAULT", "self.signed certificate"),
        ("127.0.0.1:{port}/0?ssl_ca_certs={certificate}", "IP address mismatch"),
    ],
)
def test_a_server_that_cannot_prove_its_name_is_refused(redis, side, address, cause):
    celery = celery_at("rediss://" + address.format(**vars(redis)))
    with getattr(celery, side)() as connection, pytest.raises(OperationalError, match=cause):
        connection.clone().ensure_connection(max_retries=0)


def test_a_job_id_passes_with_a_private_authority_whatever_celery_variables_say(redis, monkeypatch):
    [elsewhere] = free_ports(1)
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"redis://127.0.0.1:{elsewhere}/0")
    celery = celery_at(f"rediss://localhost:{redis.port}/0?ssl_ca_certs={redis.certificate}")
    celery.signature("any").apply_async(("job",), queue="rank", retry=False)
    with celery.connection_for_read() as connection:
        assert connection.default_channel.basic_get("rank", no_ack=True).payload[0] == ["job"]
