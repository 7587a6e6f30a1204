"""The system's Chromium, with no way to reach any host but this one."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from tests.requirements import require_program

# Browsers trust localhost as they trust HTTPS. Under this name they treat the same server as one on the LAN.
LAN_NAME = "fewlabels.test"


@contextmanager
def chromium() -> Iterator[Browser]:
    # The shell opens a page in a fifth of the time, having no window to draw around it.
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    path = require_program(*names, install="apt install chromium-headless-shell")
    rules = f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])
