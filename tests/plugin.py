"""How the suite runs: which tests share a worker, in what order, and the account of what was skipped."""

import gc
import os
from collections import Counter

import pytest

from tests.requirements import ONLY_QUICK, skip_if_quick

# The tests in these folders share running installations, so each group stays on one worker. They go first.
GROUPS = {"faults": "faults", "browser": "pages-and-commands", "client": "pages-and-commands"}
# The folders with short tests come last, so that the workers finish together.
ORDER = (*GROUPS, "migrations", "worker")


def pytest_configure(config):
    # Threads that spin while they wait would take the cores from the other workers.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if _is_worker(config):
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # for the servers that it starts too
    # At the usual 700, collecting takes a fifth of the time to import PyTorch and the rest.
    gc.set_threshold(50_000)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because tests of servers spend time waiting."""
    return (yield) + (not ONLY_QUICK)


def _is_worker(config):
    return hasattr(config, "workerinput")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(config, items):
    if _is_worker(config):
        items.sort(
            key=lambda item: ORDER.index(name) if (name := item.path.parent.name) in ORDER else len(ORDER)
        )
        for item in items:
            item.add_marker(pytest.mark.xdist_group(GROUPS.get(item.path.parent.name, item.path.stem)))


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(tryfirst=True)  # before any fixture is made
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        skip_if_quick()
    if _is_worker(item.config) and not ONLY_QUICK and item.path.parent.name not in GROUPS:
        # These tests fill the time that the installations leave, and must not starve their low-priority jobs.
        os.nice(19)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        terminalreporter.section("skipped, and why")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:4}  {reason}")
