"""Seconds from starting `fewlabels up TABLE` on an empty data folder to the first text on screen."""

import argparse
import csv
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import httpx
from playwright.sync_api import Browser

from benchmarks.tables import markdown_table
from tests.browser.chromium import chromium
from tests.browser.pages import Labeling, create_account
from tests.running import running_fewlabels, wait_until

HEADER = ("id", "text", "topic", "channel")
FIRST_TEXTS = 200
_ANSWER_EVERY_SECONDS = 0.5


class Measured(NamedTuple):
    first_text: float
    all_rows: float
    # Of each lease with its answer, while rows went in.
    answers: list[float]
    # Of the commonest class, among the first texts that went in.
    largest_share: float


def sorted_rows(pool: Path, count: int) -> list[tuple[str, ...]]:
    """Distinct texts, each made of halves of two of one class. They are sorted by class, the worst order."""
    by_class, draw = defaultdict(list), random.Random(0)
    with pool.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            by_class[row["label"]].append(row["text"].split())
    names, texts = sorted(by_class), dict[str, str]()
    while len(texts) < count:
        first, second = draw.choices(by_class[name := names[len(texts) % len(names)]], k=2)
        texts.setdefault(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]), name)
    ordered = enumerate(sorted(texts, key=texts.__getitem__), start=1)
    return [(f"T-{at}", text, texts[text], draw.choice(("mail", "chat", "phone"))) for at, text in ordered]


def write_table(rows: list[tuple[str, ...]], path: Path) -> None:
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([HEADER, *rows])
        return
    from xlsxwriter import Workbook

    with Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([HEADER, *rows]):
            sheet.write_row(number, 0, row)


def measure(browser: Browser, table: Path, classes: dict[str, str]) -> Measured:
    """`classes` has each row's, by its id. The browser is open already, with nothing cached."""
    with browser.new_context() as context, tempfile.TemporaryDirectory() as data:
        page, names = context.new_page(), ",".join(sorted(set(classes.values())))
        started = time.monotonic()
        with running_fewlabels(Path(data), table, "--classes", names) as server:
            create_account(page, server.admin_link, "benchmark")
            Labeling(page).shown()
            first_text = time.monotonic() - started
            page.close()
            [project] = server.api.get("/projects").json()["items"]
            path, answers = f"/projects/{project['id']}", []
            while wait_until(lambda: server.api.get(f"{path}/status").json())["images"] < len(classes):
                answers.append(_answer(server.api, path, project["classes"], classes))
                time.sleep(_ANSWER_EVERY_SECONDS)
            all_rows = time.monotonic() - started
            added = server.api.get(f"{path}/events", params={"type": "images.added", "limit": 1}).json()
    first = Counter(classes[item["file_name"]] for item in added["items"][0]["images"][:FIRST_TEXTS])
    return Measured(first_text, all_rows, answers, max(first.values()) / first.total())


def _answer(api: httpx.Client, path: str, known: list[dict[str, str]], classes: dict[str, str]) -> float:
    started = time.monotonic()
    [item] = api.post(f"{path}/queue/lease", json={"count": 1}).raise_for_status().json()["items"]
    [class_id] = [named["id"] for named in known if named["name"] == classes[item["name"]]]
    label = {"image_id": item["id"], "class_id": class_id}
    api.post(f"{path}/labels", json={"labels": [label]}).raise_for_status()
    return time.monotonic() - started


def _row(format: str, runs: list[Measured]) -> list[str]:
    firsts, answers = [run.first_text for run in runs], [seconds for run in runs for seconds in run.answers]
    return [
        format,
        f"{statistics.median(firsts):.1f} s",
        f"{max(firsts):.1f} s",
        f"{statistics.median(run.all_rows for run in runs):.0f} s",
        f"{statistics.median(answers) * 1000:.0f} ms" if answers else "",
        f"{max(answers) * 1000:.0f} ms" if answers else "",
        f"{max(run.largest_share for run in runs):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder whose pool.csv has the columns text and label")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--formats", nargs="+", choices=("csv", "xlsx"), default=["csv", "xlsx"])
    options = parser.parse_args()
    if not (pool := options.data / "pool.csv").is_file():
        parser.error(f"there is no {pool}")

    rows, lines = sorted_rows(pool, options.rows), []
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        for format in options.formats:
            write_table(rows, table := Path(scratch, f"tickets.{format}"))
            classes = {row[0]: row[2] for row in rows}
            lines.append(_row(format, [measure(browser, table, classes) for _ in range(options.runs)]))
    header = [f"{len(rows):,} rows, {options.runs} runs", "first text, median", "slowest", "all rows in"]
    header += ["an answer meanwhile, median", "slowest", "commonest class among the first texts"]
    print(markdown_table(header, lines))


if __name__ == "__main__":
    main()
