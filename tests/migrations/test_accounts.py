"""Accounts as format 0007 stored them."""

import unicodedata
from datetime import timedelta

import pytest
from sqlalchemy import MetaData, Table

from fewlabels_core.accounts.credentials import hash_secret
from fewlabels_core.tables import new_id, now
from fewlabels_migrations import upgrade
from fewlabels_server.sessions.throttle import TRIES_PER_NAME
from tests.installation import CHEAP_ARGON2, PASSWORD, Installation, ok, refused


@pytest.fixture
def old(empty):
    return OldDatabase(empty)


class OldDatabase:
    def __init__(self, backend):
        self.backend, self.password_hash = backend, CHEAP_ARGON2.hash(PASSWORD)
        upgrade(backend.database, "0007")

    def add(self, table, **row):
        row |= {"id": new_id(), "created_at": now()}
        with self.backend.write() as session:
            session.execute(Table(table, MetaData(), autoload_with=session.connection()).insert().values(row))
        return row["id"]

    def user(self, name, role="annotator"):
        folded = unicodedata.normalize("NFKC", name).strip().casefold()
        return self.add("users", name=name, folded_name=folded, role=role, password_hash=self.password_hash)

    def secret(self, table, secret, **row):
        self.add(table, secret_hash=hash_secret(secret), expires_at=now() + timedelta(days=1), **row)

    def upgraded(self):
        upgrade(self.backend.database)
        return Installation(self.backend)


def sign_in(browser, name, password=PASSWORD):
    return browser.post("/session", json={"name": name, "password": password})


def test_look_alikes_keep_their_names_and_can_be_told_apart(old):
    persian = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
    shown = {
        "ann\u200b": "ann[U+200B]",
        "Ann": "Ann",
        "bo\u200c": "bo[U+200C]",
        "bo\u200d": "bo[U+200D]",
        "cy  li": "cy [U+0020]li",
        "cy li": "cy li",
        "di\xa0wu": "di\xa0wu",
        persian: persian,
        "\u202enna": "[U+202E]nna",
        "auto\xadmation": "auto[U+00AD]mation",
        "\u3164": "[U+3164]",
    }
    ids = {name: old.user(name) for name in shown}
    site = old.upgraded()
    for name, user_id in ids.items():
        user = ok(sign_in(site.client(), name.upper()))
        assert (user["id"], user["name"], user["display_name"]) == (user_id, name, shown[name])
    assert ok(sign_in(site.client(), "bo"))["id"] == ids["bo\u200c"]
    assert ok(site.admin.get("/session"))["id"] not in ids.values()

    def rename(name, new_name):
        return site.admin.patch(f"/users/{ids[name]}", json={"name": new_name})

    refused(rename("ann\u200b", "ann"), 409)
    assert ok(rename("bo\u200c", "bo"))["display_name"] == "bo"
    ok(rename("Ann", "Ann B"))
    for name in ("ann", "ann[U+200B]"):
        refused(rename("cy li", name), 409)
    assert ok(rename("ann\u200b", "ann"))["display_name"] == "ann"


def test_invitations_last_as_long_as_their_issuer_s_right_and_tokens_stay(old):
    demoted, admin = old.user("demoted"), old.user("admin", "admin")
    for secret, issuer in (("stale", demoted), ("open", admin)):
        old.secret("invitations", secret, role="admin", invited_by=issuer)
    old.secret("tokens", "token", user_id=demoted, kind="api", name="script")
    site = old.upgraded()

    def preview(secret):
        return site.client().post("/invitations/preview", json={"secret": secret})

    ok(site.admin.patch(f"/users/{demoted}", json={"role": "admin"}))
    refused(preview("stale"), 404)
    ok(preview("open"))
    ok(site.admin.patch(f"/users/{admin}", json={"role": "annotator"}))
    refused(preview("open"), 404)
    assert ok(site.client("token").get("/session"))["id"] == demoted


def test_browsers_that_were_signed_in_are_known(old):
    user_id, ways = old.user("a"), ("visits", "signs-out", "waits")
    for way in ways:
        old.secret("tokens", way, user_id=user_id, kind="session", name="browser")
    site = old.upgraded()

    def browser(secret):
        (client := site.client()).cookies.set("fewlabels_session", secret, domain="localhost.local")
        return client

    visits, signs_out, waits = map(browser, ways)
    ok(visits.get("/session"))
    # A copy of the session earns no further cookie to guess with.
    assert (copied := browser("visits").get("/session")).is_success and "set-cookie" not in copied.headers
    visits.cookies.delete("fewlabels_session")
    ok(signs_out.delete("/session"))
    assert "fewlabels_session" not in signs_out.cookies
    ok(site.admin.delete(f"/users/{user_id}/tokens"))

    for _ in range(TRIES_PER_NAME):
        refused(sign_in(site.client(), "a", "wrong"), 401)
    refused(sign_in(site.client(), "a"), 429)
    for known in (visits, signs_out, waits):
        ok(sign_in(known, "a"))
