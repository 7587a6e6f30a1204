"""The real `fewlabels up` on a throwaway copy of a large pool, and a simulated annotator to load it."""

import json
import os
import shutil
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from fewlabels.client import Json
from tests.running import Running, running_fewlabels


@contextmanager
def serving_a_copy(data: Path) -> Iterator[tuple[Running, Json]]:
    """The server and its one project. Stored files never change, so the copy links to them."""
    with tempfile.TemporaryDirectory(dir=data.parent) as folder:
        shutil.copytree(data / "blobs", Path(folder, "blobs"), copy_function=os.link)
        shutil.copy(data / "fewlabels.db", folder)
        with running_fewlabels(Path(folder)) as running:
            wait_until_idle(running)
            yield running, running.api.get("/projects").json()["items"][0]


def worker(running: Running, queue: str) -> psutil.Process:
    [found] = [
        child for child in psutil.Process(running.process.pid).children() if child.cmdline()[-1] == queue
    ]
    return found


def cpu_seconds(*processes: psutil.Process) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in processes))


def wait_until_idle(running: Running) -> None:
    children, before = psutil.Process(running.process.pid).children(), -1.0
    while (used := cpu_seconds(*children)) - before > 0.2:
        before = used
        time.sleep(1.5)


class SimulatedAnnotator:
    """Answers with the folder in an image's name. Its client is light: it shares the server's cores."""

    def __init__(self, running: Running, project: Json, name: str) -> None:
        self._path = f"/projects/{project['id']}"
        self._class_ids = {named["name"]: named["id"] for named in project["classes"]}
        user = running.api.post("/users", json={"name": name, "password": uuid.uuid4().hex}).json()
        running.api.put(f"{self._path}/members/{user['id']}", json={}).raise_for_status()
        token = running.api.post(f"/users/{user['id']}/tokens", json={"name": name}).json()["token"]
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.picked_by: Counter[str] = Counter()
        self._connection = HTTPConnection(running.url.removeprefix("http://"))

    def status(self) -> Json:
        return self._call("GET", "status", None)

    def lease(self) -> Json:
        return self._call("POST", "queue/lease", {"count": 1})

    def label(self, leased: Json) -> None:
        [item] = leased["items"]
        self.picked_by[item["picked_by"]] += 1
        # Images that a benchmark uploads come without a class.
        class_id = self._class_ids.get(item["name"].partition("/")[0])
        answer = {"class_id": class_id} if class_id else {"kind": "none"}
        body = {"labels": [{"image_id": item["id"], **answer}]}
        self._call("POST", "labels", body, {"Idempotency-Key": uuid.uuid4().hex})

    def _call(self, method: str, what: str, body: Any, headers: dict[str, str] | None = None) -> Json:
        data = json.dumps(body).encode() if body else None
        self._connection.request(method, f"/api/v1{self._path}/{what}", data, self._headers | (headers or {}))
        response = self._connection.getresponse()
        answer: Json = json.loads(response.read())
        if response.status >= 300:
            raise RuntimeError(f"{method} {what}: {answer}")
        return answer
