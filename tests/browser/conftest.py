from itertools import count

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import LAN_NAME, chromium
from tests.browser.pages import PASSWORD
from tests.running import PATIENCE, running_fewlabels

PATIENCE_MS = PATIENCE * 1000
_serial = count(1)


# Not for the whole session: Playwright occupies this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def expected_errors():
    """Parts of console errors that a test provokes. Any page first asks whether someone is signed in."""
    return ["status of 401 (Unauthorized) /api/v1/session"]


@pytest.fixture
def new_page(browser, expected_errors):
    """Opens a page as another person would. A script error or a breach of the CSP on it fails the test."""
    contexts, errors = [], []

    def note(message):
        if message.type == "error":
            path = message.location["url"].split("/", 3)[-1]
            errors.append(f"{message.text} /{path}")

    def open_page(**options):
        context = browser.new_context(reduced_motion="reduce", **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        return context.new_page()

    yield open_page
    unexpected = [error for error in errors if not any(part in error for part in expected_errors)]
    for context in contexts:
        context.close()
    assert unexpected == []


@pytest.fixture(scope="package")
def ranking_server(browser, real_model, real_backbone, tmp_path_factory):
    with running_fewlabels(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    """Cannot get its encoder, so no core goes to embedding pools whose order a test does not care about."""
    env = {
        "HF_HUB_OFFLINE": "1",
        "FEWLABELS_ENCODER": "facebook/dinov2-small",
        "FEWLABELS_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "FEWLABELS_ALLOWED_HOSTS": LAN_NAME,
    }
    with running_fewlabels(tmp_path_factory.mktemp("data"), env=env) as running:
        yield running


@pytest.fixture(scope="package")
def text_server(browser, tiny_sentence_encoder, tmp_path_factory):
    env = {
        "HF_HUB_OFFLINE": "1",
        "FEWLABELS_SENTENCE_ENCODER": str(tiny_sentence_encoder),
        "FEWLABELS_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
    }
    with running_fewlabels(tmp_path_factory.mktemp("data"), env=env) as running:
        yield running


@pytest.fixture
def new_name():
    return lambda role: f"{role}-{next(_serial)}"


@pytest.fixture
def admin_page(new_page, new_name):
    """Opens a page on which a new admin of the server is signed in."""

    def open_page(server, **options):
        account = {"name": new_name("admin"), "password": PASSWORD}
        server.api.post("/users", json=account | {"role": "admin"}).raise_for_status()
        page = new_page(**options)
        assert page.request.post(f"{server.url}/api/v1/session", data=account).ok
        return page

    return open_page


@pytest.fixture
def page(admin_page, server):
    return admin_page(server)
