"""The short run of the `faults` benchmark, and the faults that are not deaths."""

import signal
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import delete, select

from fewlabels_core.jobs.broker import RUN_JOB, make_celery
from fewlabels_core.tables import Job, Label
from tests.faults.crowd import Crowd
from tests.faults.trial import faults_found, kill_at_random, new_project, start_import, wait_until_settled
from tests.installation import ok, refused
from tests.pictures import pool
from tests.running import wait_until


def assert_no_faults(setup, project, crowd):
    wait_until_settled(setup, project)
    found = faults_found(setup, project, crowd)
    assert found == dict.fromkeys(found, 0), setup.logs()[-5000:]


def test_nothing_is_lost_while_every_part_is_killed(setup):
    project = new_project(setup, pool(600), overlap_share=0.3)
    crowd, job_id = Crowd(setup, project, 50), start_import(setup, project, pool(900, 600))
    with crowd.labeling():
        killed = kill_at_random(setup, len(setup.parts) + 2, seconds_apart=1.5, seed=0)
        time.sleep(1)
        wait_until(lambda: len(crowd.decisions) > 100)  # which takes longer beside other tests
    assert set(killed) == set(setup.parts) and crowd.statuses[None] and len(crowd.decisions) > 100
    assert_no_faults(setup, project, crowd)
    assert ok(setup.api.get(f"/jobs/{job_id}"))["state"] == "done"
    status = ok(setup.api.get(f"/projects/{project['id']}/status"))
    assert status["images"] == 1500 and status["model_version"]

    # The audit itself can fail.
    crowd.decisions.append(crowd.decisions.pop()._replace(class_id="another"))
    crowd.leases += crowd.leases[:1] * 2
    with setup.backend() as backend, backend.write() as session:
        session.execute(delete(Label).filter_by(image_id=crowd.leases[0][1]))
    assert list(faults_found(setup, project, crowd).values())[:4] == [1, 1, 1, 1]
    ok(setup.api.delete(f"/projects/{project['id']}"))


def test_an_import_during_labeling_causes_no_error(setup):
    project = new_project(setup, pool(300))
    crowd = Crowd(setup, project, 10)
    crowd.pace = 0.2
    with crowd.labeling():
        job_id = start_import(setup, project, pool(2000, 300))
        wait_until(lambda: ok(setup.api.get(f"/jobs/{job_id}"))["state"] == "done")
    assert set(crowd.statuses) == {200, 201} and "database is locked" not in setup.logs()
    ok(setup.api.delete(f"/projects/{project['id']}"))


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@contextmanager
def redis_fault(setup, fault):
    if fault == "paused":
        with paused(setup.process("redis")):
            yield
        return
    setup.kill("redis") if fault == "down" else setup.redis.client.flushall()
    yield
    setup.revive()
    setup.redis.wait_until_ready()


def test_labeling_and_ranking_go_on_without_redis(production):
    project = new_project(production, pool(600))
    crowd = Crowd(production, project, 5)
    crowd.pace = 0.2
    for fault in ("down", "paused", "flushed"):
        with redis_fault(production, fault):
            wanted = len(crowd.decisions) + 20
            with crowd.labeling():
                wait_until(lambda: len(crowd.decisions) >= wanted)  # noqa: B023
            assert_no_faults(production, project, crowd)
    assert set(crowd.statuses) == {200, 201}

    # Workers listen again: a message for no job is taken all the same.
    with production.backend() as backend:
        make_celery(backend.settings).send_task(RUN_JOB, ["none"], queue="rank")
    wait_until(lambda: production.redis.client.llen("rank") == 0, what="the worker's return to Redis")


def test_without_postgres_the_server_says_so_and_comes_back(production):
    production.kill("postgres")
    try:
        assert "database" in refused(production.api.get("/projects"), 503)
        assert "database" in refused(production.api.get(f"{production.url}/readyz"), 503)
        assert ok(production.api.get(f"{production.url}/healthz")) and not production.is_healthy("server")
    finally:
        production.revive()
    wait_until(production.is_ready)
    ok(production.api.get("/projects"))


def test_a_job_that_is_delivered_many_times_publishes_once(setup):
    project = new_project(setup, pool(12))
    path, classes = f"/projects/{project['id']}", {named["name"]: named["id"] for named in project["classes"]}
    items = ok(setup.api.post(f"{path}/queue/lease", json={"count": 9}))["items"]
    labels = [{"image_id": item["id"], "class_id": classes[item["name"].split("/")[0]]} for item in items]
    ok(setup.api.post(f"{path}/labels", json={"labels": labels}))
    wait_until_settled(setup, project)
    with setup.extra_worker("train"), setup.backend() as backend:
        before, celery = len(ok(setup.api.get(f"{path}/models"))["items"]), make_celery(backend.settings)
        job = ok(setup.api.post(f"{path}/train", json={"method": "label-propagation", "promote": "never"}))
        while (state := ok(setup.api.get(f"/jobs/{job['id']}"))["state"]) in ("queued", "running"):
            celery.send_task(RUN_JOB, [job["id"]], queue="train")
            time.sleep(0.1)
        wait_until_settled(setup, project)
    assert state == "done" and len(ok(setup.api.get(f"{path}/models"))["items"]) == before + 1


@pytest.mark.parametrize("ending", [signal.SIGSTOP, signal.SIGTERM], ids=["paused", "asked to stop"])
def test_a_worker_that_lost_its_claim_publishes_nothing_more(setup, ending):
    with setup.backend() as backend:
        first = wait_until(lambda: setup.process("embed"))
        project = new_project(setup, pool(3))
        job_id = start_import(setup, project, pool(1500, 3))

        def stop_in_mid_job():
            # Under the write lock, so that the worker cannot be stopped while it holds that.
            with backend.write() as session:
                job = session.get_one(Job, job_id)
                assert job.state != "done", "the import ended before it could be interrupted"
                if job.state == "running":
                    first.send_signal(ending)
                    return job.claim

        claim = wait_until(stop_in_mid_job)
        try:
            with setup.extra_worker("embed"):
                wait_until(lambda: ok(setup.api.get(f"/jobs/{job_id}"))["state"] == "done")
                result = ok(setup.api.get(f"/jobs/{job_id}"))["result"]
                if ending == signal.SIGSTOP:
                    first.send_signal(signal.SIGCONT)
                    wait_until(
                        lambda: (
                            "reassigned"
                            in "".join(line for line in setup.logs().splitlines() if job_id in line)
                        )
                    )
                else:
                    wait_until(lambda: setup.revive() or setup.process("embed") not in (first, None))
                assert_no_faults(setup, project, Crowd(setup, project, 0))
        finally:
            if first.is_running():
                first.send_signal(signal.SIGCONT)
        with backend.read() as session:
            assert claim not in session.scalars(select(Job.claim)).all()
    assert ok(setup.api.get(f"/jobs/{job_id}"))["result"] == result
    assert (
        result["added"] + result["duplicate"]
        == 1500
        == ok(setup.api.get(f"/projects/{project['id']}"))["images"] - 3
    )
