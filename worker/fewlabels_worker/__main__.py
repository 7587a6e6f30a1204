"""A Celery worker as a child of `fewlabels up`: `python -m fewlabels_worker WORKER_ID QUEUE...`."""

import os
import sys
import threading
import warnings

from celery.exceptions import SecurityWarning

from fewlabels_core.backend import Backend
from fewlabels_core.jobs.broker import RUN_JOB, make_celery
from fewlabels_core.processes import exit_with_parent, log_to_stderr
from fewlabels_core.settings import load_settings
from fewlabels_worker.runner import Runner
from fewlabels_worker.warmup import warm_up

# On a busy machine, the work that a person is waiting for goes first.
NICENESS = {"infer": 5, "rank": 10, "embed": 14, "train": 19}


def main(worker_id: str, *queues: str) -> None:
    exit_with_parent()
    log_to_stderr()
    # Threads that spin while they wait would take the cores from the other workers.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    warnings.filterwarnings("ignore", category=SecurityWarning)  # about root and pickle; messages are JSON
    settings = load_settings()
    runner = Runner(Backend(settings), worker_id, queues, min(NICENESS[queue] for queue in queues))
    threading.Thread(target=runner.beat_forever, name="heartbeat", daemon=True).start()
    threading.Thread(target=warm_up, args=(runner.resources, queues), name="warm-up", daemon=True).start()

    celery = make_celery(settings)

    @celery.task(name=RUN_JOB)  # type: ignore[untyped-decorator]
    def run_job(job_id: str) -> None:
        runner.run_job(job_id)

    celery.set_current()
    celery.Worker(
        hostname=f"{worker_id}@fewlabels",
        queues=queues,
        pool="solo",  # CUDA does not survive a fork
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
