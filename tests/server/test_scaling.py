"""Nothing on a request path may grow with the pool. SQLite counts its own steps, so no clock is involved."""

import cProfile
import pstats
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sqlalchemy import Engine, event, insert, make_url

from fewlabels_core.database.postgres import Postgres
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.tables import Image, Project, now
from fewlabels_server.imports import service
from tests.installation import ok, on
from tests.pictures import pool
from tests.round_trips import Relay
from tests.running import PATIENCE, wait_until


def grow(site, project, count):
    """Rows without files, which these requests never open."""
    keys = random.Random(count)
    with site.backend.write() as session:
        stored = session.get(Project, project.id)
        facts = {"project_id": project.id, "media_type": "image/png", "byte_size": 1, "width": 1, "height": 1}
        rows = [
            facts
            | {"id": f"i{n}", "number": n, "sha256": f"{n}", "name": f"{n}", "random_key": keys.random()}
            for n in range(stored.pool.image_count, stored.pool.image_count + count)
        ]
        session.execute(insert(Image), rows)
        stored.pool.image_count += count


@on("sqlite")
def test_requests_take_no_more_steps_in_a_pool_thirty_times_as_large(site):
    project = site.project(images=3, overlap_share=0.5, gold_share=1)
    member, image = site.annotator("a", project), project.images()[0].id
    steps = [0]

    def step():
        steps[0] += 1

    def watch(connection, _record, _proxy):
        connection.set_progress_handler(step, 1)

    def measure(start):
        leased = []
        requests = {
            "audits": lambda: ok(site.admin.post(f"{project.path}/audits", json={"count": 2})),
            "lease": lambda: leased.extend(i["id"] for i in project.lease(20, member, include_skipped=True)),
            "renew": lambda: ok(member.post(f"{project.path}/queue/renew", json={"image_ids": leased})),
            "label": lambda: ok(
                project.answer(*[(i, "red") for i in leased[:5]], client=member, key=f"{start}")
            ),
            "undo": lambda: ok(project.answer(*[(i, "retract") for i in leased[:5]], client=member)),
            "release": lambda: ok(member.post(f"{project.path}/queue/release")),
            "display": lambda: member.get(f"/images/{image}/display").raise_for_status(),
            "upload": lambda: project.upload(pool(3, start)),
            "projects": lambda: ok(member.get("/projects")),
            "jobs": lambda: ok(site.admin.get("/jobs")),
            "disputes": lambda: project.get("disagreements"),
            "sweep": lambda: sweep(site.backend),
        } | {what: lambda what=what: project.get(what) for what in ("status", "report", "queue")}
        counts = {}
        for name, request in requests.items():
            steps[0] = 0
            request()
            counts[name] = steps[0]
        return counts

    grow(site, project, 1000)
    event.listen(Engine, "checkout", watch)
    try:
        small = measure(10)
        grow(site, project, 29_000)
        large = measure(20)
    finally:
        event.remove(Engine, "checkout", watch)
    assert min(small.values()) > 0
    assert {name: (small[name], count) for name, count in large.items() if count > 1.5 * small[name]} == {}


@on("postgres")
def test_a_lease_and_its_label_take_at_most_twelve_round_trips(site):
    project = site.project(images=40)
    member, url = site.annotator("a", project), make_url(site.settings.database_url.get_secret_value())
    with Relay(url.port) as relay:
        relayed = url.set(port=relay.port).render_as_string(hide_password=False)
        with closing(Postgres(relayed, 3600)) as database:
            site.backend.database, direct, counts = database, site.backend.database, []
            for number in range(20):
                before = relay.round_trips
                ok(project.answer((project.lease(1, member)[0]["id"], "red"), client=member, key=f"{number}"))
                counts.append(relay.round_trips - before)
            site.backend.database = direct
    # The first connect, and prepare their statements.
    assert 0 < max(counts[10:]) <= 12 and len(project.labels()) == 20


@on("sqlite")
def test_answers_to_one_image_take_steps_in_proportion_to_their_number(site):
    project, calls = site.project(images=2), []
    for image, count in zip(project.images(), (100, 1000), strict=True):
        kinds = [("red", "green", "retract")[number % 3] for number in range(count)]
        answers = [
            Answer(image.id, kind) if kind == "retract" else Answer(image.id, "class", project.classes[kind])
            for kind in kinds
        ]
        batch = Batch(project.id, ok(site.admin.get("/session"))["id"], "person", by_admin=True)
        with site.backend.write() as session, cProfile.Profile() as profile:
            append_answers(session, batch, answers, now())
        calls.append(pstats.Stats(profile).total_calls)
    assert calls[1] < 11 * calls[0] and list(project.labels().values()) == ["red", "red"]


def test_slow_requests_cannot_take_the_threads_that_labels_need(site, monkeypatch):
    project, released, stuck = site.project(images=1), threading.Event(), []
    monkeypatch.setattr(
        service, "list_imports", lambda *_: stuck.append(1) or (released.wait() and {"items": []})
    )
    with site.admin, ThreadPoolExecutor(45) as threads:
        try:
            slow = [threads.submit(project.get, "imports") for _ in range(44)]
            wait_until(lambda: len(stuck) >= 40)
            threads.submit(lambda: project.label_truly(project.lease(1))).result(PATIENCE)
        finally:
            released.set()
    assert len(project.labels()) == 1 and all(each.result() for each in slow)
