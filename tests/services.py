"""Throwaway PostgreSQL, Redis and S3 servers on free loopback ports, which a test may kill."""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
import psycopg
import redis
from obstore.store import S3Store
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.requirements import require_program, skip_if_quick
from tests.running import wait_until


def free_ports(count: int) -> list[int]:
    """Below the range that outgoing connections draw from, so that a port stays free across a restart."""
    with ExitStack() as held:
        ports: list[int] = []
        while len(ports) < count:
            with suppress(OSError):
                listener = socket.create_server(("127.0.0.1", 12_000 + secrets.randbelow(20_000)))
                ports.append(held.enter_context(listener).getsockname()[1])
        return ports


class Service:
    """A process with a log. Leaving the block kills it."""

    def __init__(
        self, command: Sequence[object], log: Path, env: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self.command, self.log = [str(part) for part in command], log
        self._options = {"env": env, "cwd": log.parent, **options}
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        skip_if_quick()
        self.start()
        try:
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    def is_ready(self) -> bool:
        return True

    def wait_until_ready(self) -> None:
        wait_until(lambda: not self.is_running or self.is_ready(), what=f"the start of {self.command[0]}")
        assert self.is_running, self.log.read_text()[-3000:]

    def kill(self) -> None:
        """With SIGKILL, and its children too."""
        if self.process and self.is_running:
            self.process.send_signal(signal.SIGSTOP)  # so that it starts no more of them
            children = psutil.Process(self.pid).children(recursive=True)
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self.process.kill()
            self.process.wait()
            wait_until(lambda: not any(map(_is_alive, children)), what="the children's end")


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


class Postgres(Service):
    def __init__(self, folder: Path, log: Path, *, syncs: bool) -> None:
        debian = [str(path) for path in sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))]
        server = Path(require_program("postgres", *debian[::-1], install="apt install postgresql")).resolve()
        [self.port], self.password = free_ports(1), secrets.token_hex(8)
        (folder / "password").write_text(self.password)
        account: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            account |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        create: list[str | Path] = [
            server.with_name("initdb"),
            "-D",
            "data",
            "-U",
            "fewlabels",
            "--pwfile=password",
            "--no-sync",
        ]
        subprocess.run(
            [*create, "-A", "scram-sha-256", "-E", "UTF8", "--locale=C"],
            check=True,
            capture_output=True,
            **account,
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": syncs,
        }
        # A killed server would leave the usual kinds of shared memory behind.
        settings["dynamic_shared_memory_type"] = "mmap"
        super().__init__(
            [server, "-D", "data", *(f"--{name}={value}" for name, value in settings.items())], log, **account
        )

    def url(self, database: str) -> str:
        return f"postgresql://fewlabels:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, statement: str) -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, name: str | None = None, template: str = "template0") -> str:
        """Its URL."""
        name = name or f"test_{secrets.token_hex(6)}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        return self.url(name)

    def is_ready(self) -> bool:
        with suppress(psycopg.OperationalError):
            self.run("SELECT 1")
            return True
        return False

    def __exit__(self, *_error: object) -> None:
        if self.process and self.is_running:
            self.process.send_signal(signal.SIGQUIT)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        self.kill()


@contextmanager
def running_postgres(log: Path, parent: Path | None = None, *, syncs: bool = True) -> Iterator[Postgres]:
    # Not under pytest's folder, which another account may not enter.
    folder = Path(tempfile.mkdtemp(prefix="fewlabels-postgres-", dir=parent))
    try:
        with Postgres(folder, log, syncs=syncs) as postgres:
            yield postgres
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Redis(Service):
    def __init__(self, arguments: Sequence[str], password: str, log: Path) -> None:
        server = require_program("redis-server", install="apt install redis-server")
        [self.port] = free_ports(1)
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=password, socket_timeout=2, retry=Retry(NoBackoff(), 0)
        )
        super().__init__([server, *arguments, "--bind", "127.0.0.1", "--port", self.port], log)

    def is_ready(self) -> bool:
        with suppress(redis.RedisError):
            return bool(self.client.ping())
        return False


class S3(Service):
    """SeaweedFS, which checks signatures and makes a bucket at its first file."""

    def __init__(self, folder: Path) -> None:
        weed = require_program("weed", install="micromamba install -c conda-forge seaweedfs")
        parts = [
            f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        ports = free_ports(len(parts))
        self._keys = {"accessKey": secrets.token_hex(8), "secretKey": secrets.token_hex(16)}
        self.endpoint = f"http://127.0.0.1:{ports[0]}"
        identity = {
            "name": "test",
            "credentials": [self._keys],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "data").mkdir(parents=True)
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            weed,
            "server",
            "-dir=data",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
        ]
        command += [
            "-master.volumeSizeLimitMB=1024",
            "-volume.max=100",
            "-volume.minFreeSpace=0",
            "-master.peers=none",
        ]
        command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]
        env = os.environ | {"GOMAXPROCS": "1"}  # with more, it uses half as much again while idle
        super().__init__([*command, *map("{}={}".format, parts, ports)], folder / "s3.log", env)

    def settings(self) -> dict[str, str]:
        """Under a new prefix, in a bucket that exists."""
        S3Store(
            "fewlabels",
            endpoint=self.endpoint,
            region="us-east-1",
            access_key_id=self._keys["accessKey"],
            secret_access_key=self._keys["secretKey"],
            client_options={"allow_http": True},
        ).put("first", b"file")
        return {
            "s3_url": f"s3://fewlabels/{secrets.token_hex(4)}",
            "s3_endpoint": self.endpoint,
            "s3_access_key": self._keys["accessKey"],
            "s3_secret_key": self._keys["secretKey"],
        }

    def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.endpoint}/healthz", trust_env=False).is_success
        return False


def as_variables(settings: Mapping[str, object]) -> dict[str, str]:
    return {f"FEWLABELS_{name.upper()}": str(value) for name, value in settings.items()}
