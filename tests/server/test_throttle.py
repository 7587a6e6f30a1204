"""Guessing is cut off, and a browser that has signed in before is not."""

from types import SimpleNamespace

import pytest

from fewlabels_server.app import create_app
from fewlabels_server.sessions import throttle
from fewlabels_server.sessions.throttle import TRIES_PER_ADDRESS, TRIES_PER_NAME, WINDOW_SECONDS
from tests.installation import PASSWORD, ok, on, refused


@pytest.fixture
def storage():
    return "sqlite"


def sign_in(browser, name, password=PASSWORD):
    return browser.post("/session", json={"name": name, "password": password})


def visitor(site, *names):
    """A browser that has signed in to these accounts, and out again."""
    browser = site.client()
    for name in names:
        ok(sign_in(browser, name))
        ok(browser.delete("/session"))
    return browser


def guess(browser, name, times=TRIES_PER_NAME):
    for _ in range(times):
        refused(sign_in(browser, name, "wrong"), 401)


def lock_the_address(site, name):
    guess(site.client(), name)
    for number in range(TRIES_PER_ADDRESS - TRIES_PER_NAME):
        guess(site.client(), f"nobody {number}", 1)
    refused(sign_in(site.client(), "anybody"), 429)


def test_guessing_is_cut_off_for_as_long_as_retry_after_says(site, monkeypatch):
    site.annotator("ann")
    clock = SimpleNamespace(monotonic=lambda: moment)
    monkeypatch.setattr(throttle, "time", clock)
    moment = 0
    for number in range(TRIES_PER_ADDRESS - TRIES_PER_NAME):
        guess(site.client(), f"nobody {number}", 1)
    moment = 100
    for number in range(TRIES_PER_NAME):
        guess(site.client(), "ANN" + "\u200b" * number, 1)

    for name, wait in (("other", WINDOW_SECONDS - 100), ("ann", WINDOW_SECONDS)):
        answer = sign_in(site.client(), name)
        assert f"{wait} seconds" in refused(answer, 429) and answer.headers["retry-after"] == str(wait)
    moment += WINDOW_SECONDS - 1
    refused(sign_in(site.client(), "ann"), 429)
    moment += 1
    ok(sign_in(site.client(), "ann"))


@on("sqlite", "postgres")
def test_a_known_browser_signs_in_to_each_of_its_accounts_from_a_locked_address(site):
    first = site.annotator("first")
    site.annotator("second")
    site.annotator("third")
    browser, invited = visitor(site, "first", "second"), site.client()
    secret = ok(site.admin.post("/invitations", json={}))["url"].partition("#")[2]
    ok(invited.post("/invitations/accept", json={"secret": secret, "name": "guest", "password": PASSWORD}))
    ok(site.admin.patch(f"/users/{first.user_id}", json={"password": "a new password"}))
    ok(site.admin.delete(f"/users/{first.user_id}/tokens"))

    site.app = create_app(site.backend)  # a restart, on another port
    restarted = site.client()
    restarted.base_url, restarted.cookies = "http://localhost:81/api/v1", browser.cookies
    restarted.headers["Origin"] = "http://localhost:81"
    returning = site.client()
    returning.cookies = invited.cookies
    lock_the_address(site, "first")

    guess(restarted, "first", 1)
    ok(sign_in(restarted, "FIRST", "a new password"))
    ok(sign_in(restarted, "second"))
    ok(restarted.put("/session/password", json={"old_password": PASSWORD, "password": "another one"}))
    ok(sign_in(returning, "guest"))
    for stranger in (restarted, site.client()):
        refused(sign_in(stranger, "third"), 429)
    refused(sign_in(site.client(), "first", "a new password"), 429)


def test_a_known_browser_has_a_limit_of_its_own(site):
    site.annotator("a")
    site.annotator("b")
    stolen, own = visitor(site, "a", "b"), visitor(site, "a")
    guess(stolen, "a")
    ok(sign_in(own, "a"))
    ok(sign_in(stolen, "b"))
    assert sign_in(stolen, "a").headers["retry-after"]


def test_a_made_up_or_another_s_cookie_earns_no_tries(site):
    site.annotator("victim")
    site.annotator("insider")
    visitor(site, "victim")
    insider = visitor(site, "insider")
    [cookie] = insider.cookies.jar
    assert cookie.has_nonstandard_attr("HttpOnly")
    guess(insider, "victim")
    ok(sign_in(insider, "insider"))
    for value in (cookie.value, cookie.value[:-1] + "!", "fl_" + "a" * 43, ""):
        forger = site.client()
        forger.headers["Cookie"] = f"{cookie.name}={value}"
        refused(sign_in(forger, "victim"), 429)
    refused(site.client(cookie.value).get("/session"), 401)


@on("sqlite", "postgres")
def test_a_new_password_leaves_only_the_latest_browsers_known(site):
    """Or whoever had the old one could have collected any number of cookies to guess with."""
    user = site.annotator("a")
    browsers = [visitor(site, "a") for _ in range(21)]
    ok(sign_in(browsers[0], "a"))
    ok(site.admin.patch(f"/users/{user.user_id}", json={"password": "a new password"}))
    guess(site.client(), "a")
    statuses = [sign_in(browser, "a", "a new password").status_code for browser in browsers]
    assert statuses == [201, 429] + [201] * 19


def test_a_session_cannot_guess_the_old_password_without_limit(site):
    user, change = site.annotator("a"), {"old_password": "wrong", "password": "a new password"}
    for _ in range(TRIES_PER_NAME):
        refused(user.put("/session/password", json=change), 422)
    assert user.put("/session/password", json=change).headers["retry-after"]
    ok(sign_in(site.client(), "a"))
