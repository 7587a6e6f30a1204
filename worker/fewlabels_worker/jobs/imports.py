"""Imports an uploaded archive, or a folder that the command line named."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from fewlabels_core.blobs import job_folder
from fewlabels_core.errors import NotFound
from fewlabels_core.ingest.archives import Archive
from fewlabels_core.ingest.files import Ingest
from fewlabels_core.ingest.folders import folder_files, list_folder
from fewlabels_core.ingest.records import IncomingFile
from fewlabels_worker.run import Run

MAX_LISTED_PROBLEMS = 1000


def import_archive(run: Run) -> None:
    if not run.backend.blobs.exists(run.params["key"]):
        raise NotFound("The archive is no longer stored. Upload it again.")
    archive = Archive(run.backend.blobs.path(run.params["key"]))
    # A tar has no index, so the number of files is estimated from the bytes read.
    _import(run, archive, lambda done: round(done / (archive.fraction_read or 1)))
    run.backend.blobs.delete(job_folder(run.job_id))


def import_folder(run: Run) -> None:
    root = Path(run.params["folder"])
    if not root.is_dir():
        raise NotFound(f"The folder {root} is no longer there.")
    names = list_folder(root, leave_out=run.backend.settings.data_dir)
    _import(run, folder_files(root, names), lambda _done: len(names))


def _import(run: Run, files: Iterable[IncomingFile], total_given: Callable[[int], int]) -> None:
    ingest = Ingest(run.backend, run.project_id, run.user_id, run.params["labels_from_folders"], run.publish)
    counts = dict.fromkeys(("added", "duplicate", "ignored", "rejected", "labeled"), 0)
    problems: list[dict[str, str]] = []
    done, started = 0, time.monotonic()

    def result() -> dict[str, Any]:
        return counts | {"problems": list(problems)}

    for outcomes in ingest.batches(files):
        done += len(outcomes)
        for outcome in outcomes:
            counts[outcome.status] += 1
            counts["labeled"] += outcome.labeled
            if outcome.reason and outcome.status != "ignored" and len(problems) < MAX_LISTED_PROBLEMS:
                problems.append({"name": outcome.name, "reason": outcome.reason})
        with run.publish() as session:
            run.report(session, done, total_given(done), done / (time.monotonic() - started))
            run.job(session).result = result()
    with run.publish() as session:
        run.report(session, done, done, None)
        run.finish(session, result())
