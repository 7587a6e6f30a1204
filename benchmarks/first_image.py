"""Seconds from starting `fewlabels up POOL` on an empty data folder to the first image on screen."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.tables import markdown_table
from tests.browser.chromium import chromium
from tests.browser.pages import Labeling, create_account
from tests.running import running_fewlabels

STAGES = ("link printed", "signed in", "first image")


def measure(browser: Browser, pool: Path) -> list[float]:
    """When each stage was reached. The browser is open already, with nothing cached."""
    with browser.new_context() as context, tempfile.TemporaryDirectory() as data:
        page = context.new_page()
        started = time.monotonic()
        with running_fewlabels(Path(data), pool) as server:
            reached = [time.monotonic()]
            create_account(page, server.admin_link, "benchmark")
            reached.append(time.monotonic())
            Labeling(page).shown()
            reached.append(time.monotonic())
    return [moment - started for moment in reached]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a folder of images")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if not options.pool.is_dir():
        parser.error(f"there is no folder {options.pool}")

    with chromium() as browser:
        runs = [measure(browser, options.pool.resolve()) for _ in range(options.runs)]
    files = sum(path.is_file() for path in options.pool.rglob("*"))
    rows = [
        [stage, f"{statistics.median(seconds):.1f} s", f"{max(seconds):.1f} s"]
        for stage, seconds in zip(STAGES, zip(*runs, strict=True), strict=True)
    ]
    print(markdown_table([f"{files:,} files, {options.runs} runs", "median", "slowest"], rows))


if __name__ == "__main__":
    main()
