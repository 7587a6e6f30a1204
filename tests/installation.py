"""The real server, database and job runner in this process, so that a test decides when work happens."""

import csv
import io
import json
import os
import random
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from pydantic import SecretStr
from sqlalchemy import select

from fewlabels_core.accounts.credentials import seed_admin_token
from fewlabels_core.backend import Backend
from fewlabels_core.jobs.states import QUEUES
from fewlabels_core.pool.ingest import rows
from fewlabels_core.settings import Settings
from fewlabels_core.tables import Image, Job
from fewlabels_server.access import passwords
from fewlabels_server.app import create_app
from fewlabels_worker.runtime.runner import Runner
from tests.pictures import COLOURS, colour_of, pool
from tests.running import wait_until

ORIGIN = "http://localhost"
PASSWORD = "long enough"
# The real costs take a fifth of a second a hash. The servers that tests start as processes pay them.
CHEAP_ARGON2 = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=8, parallelism=1)])


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The cause that the problem document names."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status and problem["type"] and problem["title"]
    return problem["detail"]


class Installation:
    def __init__(self, backend):
        self.backend, self.settings = backend, backend.settings
        with backend.write() as session:
            seed_admin_token(session, SecretStr("seeded"))
        self.app = create_app(backend)
        self.admin = self.client("seeded")
        self.runner = Runner(backend, "test-worker", QUEUES)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {"Origin": ORIGIN}
        return TestClient(self.app, base_url=f"{ORIGIN}/api/v1", headers=headers)

    def annotator(self, name, *projects):
        """A client for a new annotator, whose id is its `user_id`."""
        user = ok(self.admin.post("/users", json={"name": name, "password": PASSWORD, "role": "annotator"}))
        for project in projects:
            ok(self.admin.put(f"{project.path}/members/{user['id']}", json={}))
        client = self.client(ok(self.admin.post(f"/users/{user['id']}/tokens", json={"name": "t"}))["token"])
        client.user_id = user["id"]
        return client

    def reviewer(self, name, project):
        client = self.annotator(name)
        ok(self.admin.put(f"{project.path}/members/{client.user_id}", json={"role": "reviewer"}))
        return client

    def project(self, images=0, classes=tuple(COLOURS), **options):
        created = ok(self.admin.post("/projects", json={"name": "p", "classes": classes, **options}), 201)
        project = ProjectUnderTest(self, created)
        if images:
            project.upload(pool(images))
        return project

    def rows(self, table, **where):
        with self.backend.read() as session:
            return session.scalars(select(table).filter_by(**where)).all()

    def job(self, job_id):
        return ok(self.admin.get(f"/jobs/{job_id}"))

    def work(self, *kinds):
        """Runs queued jobs, of these kinds or of all, until none is left. Returns the kind of each run."""
        ran = []
        while queued := [job for job in self.rows(Job, state="queued") if not kinds or job.kind in kinds]:
            job = min(queued, key=lambda job: job.touched_at)
            self.runner.run_job(job.id)
            ran.append(job.kind)
            assert len(ran) < 50, f"the work never ends: {ran}"
        self.runner.beat()
        assert [job.error for job in self.rows(Job, error_code="internal")] == []
        return ran


class ProjectUnderTest:
    def __init__(self, installation, created):
        self.installation, self.admin = installation, installation.admin
        self.id, self.path = created["id"], f"/projects/{created['id']}"
        self.classes = {named["name"]: named["id"] for named in created["classes"]}

    def get(self, what):
        return ok(self.admin.get(f"{self.path}/{what}"))

    def limited(self, *scopes, **options):
        """A client with a token for this project."""
        body = {"name": "limited", "scopes": scopes, **options}
        return self.installation.client(ok(self.admin.post(f"{self.path}/tokens", json=body), 201)["token"])

    def events(self, cursor="", **options):
        """All after the cursor, and the next cursor."""
        found = []
        while True:
            page = ok(self.admin.get(f"{self.path}/events", params={"cursor": cursor, **options}))
            found, cursor = found + page["items"], page["next_cursor"]
            if not page["items"]:
                return found, cursor

    def settled(self, what):
        """An answer that rests on a worker's analysis, once that is up to date."""
        self.installation.work()
        return wait_until(lambda: self._if_fresh(what))

    def _if_fresh(self, what):
        answer = self.get(what)
        self.installation.work()
        return not answer["stale"] and answer

    def grid(self, name, count, client=None):
        body = {"class_id": self.classes[name], "count": count}
        return ok((client or self.admin).post(f"{self.path}/grid/lease", json=body))["items"]

    def change(self, **settings):
        return ok(self.admin.patch(self.path, json=settings))

    def import_fields(self, text, **options):
        return self.admin.post(f"{self.path}/fields/import", files={"file": text.encode()}, data=options)

    def upload(self, files, **options):
        parts = [("files", file) for file in files]
        return ok(self.admin.post(f"{self.path}/images", files=parts, data=options), 201)["results"]

    def add_texts(self, texts, **options):
        """Each is a string, or has `text` and may have `name` and `fields`."""
        body = {"texts": [{"text": text} if isinstance(text, str) else text for text in texts], **options}
        # As ASCII, in which half of a character can be written too.
        sent = self.admin.post(
            f"{self.path}/texts", content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        return ok(sent, 201)["results"]

    def send_table(self, data, name="tickets.csv", **options):
        file = (name, data.encode() if isinstance(data, str) else data)
        return self.admin.post(f"{self.path}/tables", files={"file": file}, data=options)

    def load_table(self, data, name="tickets.csv", **options):
        """The result of its import."""
        job = ok(self.send_table(data, name, **options), 202)
        self.installation.work("import-table")
        job = self.installation.job(job["id"])
        assert job["state"] == "done", job["error"]
        return job["result"]

    def images(self):
        """Their rows, in key order."""
        return sorted(self.installation.rows(Image, project_id=self.id), key=lambda image: image.random_key)

    def lease(self, count, client=None, **options):
        body = {"count": count, **options}
        return ok((client or self.admin).post(f"{self.path}/queue/lease", json=body))["items"]

    def answer(self, *answers, client=None, key=None, via=None):
        """Each answer is an image's id with a class name, "none", "skip" or "retract"."""
        labels = [
            {"image_id": image_id} | ({"class_id": self.classes[a]} if a in self.classes else {"kind": a})
            for image_id, a in answers
        ]
        headers = {"Idempotency-Key": key} if key else {}
        return (client or self.admin).post(
            f"{self.path}/labels", json={"labels": labels, "via": via}, headers=headers
        )

    def label_truly(self, images):
        """Takes rows or leased items."""
        pairs = [(i["id"], i["name"]) if isinstance(i, dict) else (i.id, i.name) for i in images]
        ok(self.answer(*[(image_id, colour_of(name)) for image_id, name in pairs]))

    def spot_checks(self, count=10_000, client=None):
        """Asks for some, or for all that are left, and leases them."""
        requested = ok(self.admin.post(f"{self.path}/audits", json={"count": count}))["requested"]
        return [item for item in self.lease(requested, client) if item["picked_by"] == "audit"]

    def check_truly(self, count=10_000):
        """Answers spot checks, each with its whole group."""
        checks = [frame for item in self.spot_checks(count) for frame in item["group"] or [item]]
        self.label_truly(checks)
        ok(self.admin.post(f"{self.path}/queue/release"))
        return checks

    def train(self, **options):
        """The job, once all work has ended."""
        job = ok(self.admin.post(f"{self.path}/train", json=options), 202)
        self.installation.work()
        return self.installation.job(job["id"])

    def predict(self, files):
        return self.awaiting("POST", "predict", files=[("files", file) for file in files])

    def awaiting(self, method, what, **options):
        """A request that waits for a worker."""
        with ThreadPoolExecutor(1) as thread:
            asked = thread.submit(self.admin.request, method, f"{self.path}/{what}", **options)
            wait_until(
                lambda: (
                    self.installation.work("predict", "preview", "search", "match-examples") or asked.done()
                )
            )
            return asked.result()

    def while_working(self, request):
        """A request that waits for jobs of any kind."""
        self.installation.work()
        with ThreadPoolExecutor(1) as thread:
            asked = thread.submit(request)
            wait_until(lambda: not self.installation.work() and asked.done())
            return asked.result()

    def import_labels(self, data, **options):
        file = ("labels.csv", data.encode() if isinstance(data, str) else data)
        return self.admin.post(f"{self.path}/labels/import", files={"file": file}, data=options)

    def labels(self):
        return {row["file_name"]: row["label"] for row in self.export(verbatim=True) if row["label"]}

    def download(self, format, **options):
        response = self.admin.get(f"{self.path}/export", params={"format": format, **options})
        assert response.status_code == 200, response.text
        return response.content

    def export(self, **options):
        return list(csv.DictReader(io.StringIO(self.download("csv", **options).decode(), newline="")))


def storage_settings(request, storage):
    settings = request.getfixturevalue("s3").settings() if "s3" in storage else {}
    if "postgres" in storage:
        server, name = request.getfixturevalue("postgres"), f"test_{secrets.token_hex(6)}"
        settings["database_url"] = server.new_database(name, template="migrated")
        request.addfinalizer(lambda: server.run(f"DROP DATABASE {name} WITH (FORCE)"))
    return settings


def on(*storages):
    """Runs a test or a module on each of "sqlite", "postgres" and "postgres+s3" that is named."""
    return pytest.mark.parametrize("storage", storages)


@pytest.fixture
def storage():
    return os.environ.get("FEWLABELS_TEST_STORAGE", "sqlite")


@pytest.fixture
def backend(request, storage, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("FEWLABELS_") and "TEST" not in name]:
        monkeypatch.delenv(name)
    # The same images fall into the reserve in every run.
    monkeypatch.setattr(rows, "_keys", random.Random(0))
    monkeypatch.setattr(passwords, "_argon2", CHEAP_ARGON2)
    settings = Settings(
        data_dir=tmp_path / "data",
        device="cpu",
        worker_timeout_seconds=3600,
        **storage_settings(request, storage),
    )
    if settings.database_url is None:
        settings.data_dir.mkdir()
        shutil.copy(request.getfixturevalue("migrated_sqlite"), settings.data_dir)
    with closing(Backend(settings)) as opened:
        yield opened


@pytest.fixture
def site(backend):
    return Installation(backend)
