"""Milliseconds from a class key to the next image on screen, with the server and its workers at work.

Both ends are Chromium's own timestamps: that of the key event, and the time at which the frame that holds the
new image was presented (Element Timing). So any wait for a lease, a download or a decode counts too.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.tables import markdown_table
from tests.browser.chromium import chromium
from tests.browser.pages import Labeling, create_account
from tests.running import running_fewlabels, wait_until

KEYS = "1234567890"
SECONDS_PER_DECISION = 0.3
_PROBE = """
window.Image = class extends Image {
  constructor() {
    super();
    this.setAttribute("elementtiming", "picture");
  }
};
window.delays = [];
let pressedAt, painted;
addEventListener("keydown", (event) => (pressedAt = event.timeStamp), { capture: true });
new PerformanceObserver((list) => {
  for (const { renderTime } of list.getEntries()) {
    if (pressedAt === undefined || renderTime < pressedAt) continue;
    delays.push(renderTime - pressedAt);
    pressedAt = undefined;
    painted?.();
  }
}).observe({ type: "element" });
window.nextPaint = () =>
  new Promise((resolve, reject) => {
    painted = resolve;
    if (pressedAt === undefined) resolve();
    setTimeout(() => reject(new Error("No new image was painted. Is the pool large enough?")), 30000);
  });
"""


def press_keys(page: Page, presses: int) -> list[float]:
    """The keys are drawn at random: what the labels say changes nothing in the work that they cause."""
    for key in np.random.default_rng(0).choice(list(KEYS), presses):
        page.wait_for_timeout(1000 * SECONDS_PER_DECISION)
        page.keyboard.press(key)
        page.evaluate("nextPaint()")
    delays: list[float] = page.evaluate("delays.splice(0)")
    if len(delays) != presses:
        raise RuntimeError(f"{presses} keys were pressed, and {len(delays)} images were painted")
    return delays


def _row(case: str, page: Page, presses: int, status: Callable[[], Any]) -> list[str]:
    before, delays, after = status(), press_keys(page, presses), status()
    meanwhile = [f"{after[count] - (before[count] or 0):,}" for count in ("embedded", "model_version")]
    return [case, *(f"{delay:.0f} ms" for delay in np.percentile(delays, [50, 95, 100])), *meanwhile]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a folder of images")
    parser.add_argument("--presses", type=int, default=200)
    parser.add_argument("--in-place", action="store_const", const="--in-place", default="--copy")
    options = parser.parse_args()
    if not options.pool.is_dir():
        parser.error(f"there is no folder {options.pool}")

    classes = ",".join(f"class {key}" for key in KEYS)
    with (
        chromium() as browser,
        tempfile.TemporaryDirectory() as data,
        running_fewlabels(
            Path(data), options.pool.resolve(), "--classes", classes, options.in_place
        ) as server,
    ):
        project_id = server.api.get("/projects").json()["items"][0]["id"]

        def status() -> Any:
            return server.api.get(f"/projects/{project_id}/status").json()

        def is_whole() -> bool:
            """Importing takes turns with embedding, so equal counts alone do not tell."""
            jobs = server.api.get("/jobs").json()["items"]
            is_imported = all(job["state"] == "done" for job in jobs if job["kind"] == "import-folder")
            return is_imported and (now := status())["embedded"] == now["images"]

        wait_until(lambda: status()["order"] == "ranked", seconds=3600, what="a ranking")
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(_PROBE)
        create_account(page, server.admin_link, "benchmark")
        Labeling(page).shown()
        rows = [_row("while the pool is embedded", page, options.presses, status)]
        wait_until(is_whole, seconds=3600, what="embedding")
        rows.append(_row("after that", page, options.presses, status))

    header = [f"{options.presses} keys", "median", "p95", "slowest", "images embedded", "rankings published"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
