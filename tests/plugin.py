"""How the suite runs: which tests share a worker, in what order, and the account of what was skipped."""

import gc
import os
from collections import Counter

import pytest

from tests.requirements import ONLY_QUICK, skip_if_quick

# Fixtures that keep servers running for many tests. One worker takes all the tests of each, longest first.
SHARED_SERVERS = ("production", "browser", "one_machine", "running")
# The short tests come last, so that the workers finish together.
SLOWEST_FOLDERS = ("faults", "client", "worker")


def pytest_configure(config):
    # Threads that spin while they wait would take the cores from the other workers.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # At the usual 700, collecting takes a fifth of the time to import PyTorch and the rest.
    gc.set_threshold(50_000)
    if hasattr(config, "workerinput") and not ONLY_QUICK:
        # Down to the train queue's priority, or one worker's tests would starve the jobs of another's server.
        os.nice(19)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because tests of servers spend time waiting."""
    return (yield) + (not ONLY_QUICK)


def _group(item):
    params = item.callspec.params.values() if hasattr(item, "callspec") else ()
    # A parameter may name the fixture that the test asks for as it runs.
    names = {*item.fixturenames, *(value for value in params if isinstance(value, str))}
    return next((name for name in SHARED_SERVERS if name in names), item.path.stem)


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    order = (*SHARED_SERVERS, *SLOWEST_FOLDERS)

    def rank(item):
        names = _group(item), item.path.parent.name
        return next((order.index(name) for name in names if name in order), len(order))

    items.sort(key=rank)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))


def pytest_collection_finish(session):
    if hasattr(session.config, "workerinput"):
        import torch
        from threadpoolctl import threadpool_limits

        # Each worker has one core. The servers that tests start keep their own number of threads.
        torch.set_num_threads(1)
        threadpool_limits(1)
    gc.freeze()


@pytest.hookimpl(tryfirst=True)  # before any fixture is made
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        skip_if_quick()


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", ())
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if reasons:
        terminalreporter.section("skipped, and why")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:4}  {reason}")
