import pytest
from playwright.sync_api import expect, sync_playwright

from tests.requirements import require_program

# Only a failure waits this long. A loaded machine needs the room.
PATIENCE_MS = 60_000
# Browsers trust localhost as they trust HTTPS. Under this name they treat the same server as one on the LAN.
LAN_NAME = "fewlabels.test"


# Not for the whole session: Playwright occupies this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    path = require_program(
        "chromium", "chromium-browser", "google-chrome", install="apt-get install chromium"
    )
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        rules = f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])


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
        context = browser.new_context(**options)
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
