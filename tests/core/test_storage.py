import os
import subprocess
import sys

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from fewlabels_core.errors import InvalidInput
from fewlabels_core.jobs.sweep import tidy
from fewlabels_core.settings import load_settings
from fewlabels_core.tables import Project

COUNT_UP = """
import sys
from fewlabels_core.database import Database
from fewlabels_core.tables import Project
database = Database(__import__("pathlib").Path(sys.argv[1]))
for _ in range(40):
    with database.write() as session:
        session.get(Project, sys.argv[2]).image_count += 1
"""


def test_writes_are_synced_in_full_and_readers_cannot_write(backend):
    with backend.write() as session:
        pragmas = [
            session.scalar(text(f"PRAGMA {p}")) for p in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1]
    with pytest.raises(OperationalError, match="readonly"), backend.read() as session:
        session.execute(text("DELETE FROM users"))


def test_processes_that_read_and_then_write_lose_no_update(site):
    arguments = [sys.executable, "-c", COUNT_UP, site.settings.data_dir / "fewlabels.db", site.project().id]
    writers = [subprocess.Popen(arguments) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert site.rows(Project)[0].image_count == 120


def test_an_interrupted_write_leaves_no_file(backend):
    with pytest.raises(KeyboardInterrupt), backend.blobs.writing("a/b") as path:
        path.write_bytes(b"half")
        assert not backend.blobs.exists("a/b")
        raise KeyboardInterrupt
    assert [path for path in backend.blobs.path("").rglob("*") if path.is_file()] == []


def test_tidying_removes_only_old_leavings(site):
    blobs, job_id = site.backend.blobs, site.project(images=1).admin.get("/jobs").json()["items"][0]["id"]
    old = ["partial/old", "inputs/ended", f"inputs/{job_id}"]
    blobs.put_many(dict.fromkeys([*old, "partial/new"], b"x"))
    for key in old:
        os.utime(blobs.path(key), (0, 0))
    tidy(site.backend)
    assert [key for key in [*old, "partial/new"] if blobs.exists(key)] == [f"inputs/{job_id}", "partial/new"]


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("FEWLABELS_ALLOWED_HOSTS", "A.test, b.test,")
    assert load_settings().allowed_hosts == ["a.test", "b.test"]
    monkeypatch.setenv("FEWLABELS_LEASE_SECONDS", "soon")
    with pytest.raises(InvalidInput, match="FEWLABELS_LEASE_SECONDS"):
        load_settings()
