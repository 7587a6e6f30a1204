"""Imports an uploaded archive, or a folder that the command line named."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fewlabels_core.blobs import job_folder
from fewlabels_core.class_folders import ClassFolders
from fewlabels_core.errors import NotFound
from fewlabels_core.ingest.archives import Archive
from fewlabels_core.ingest.files import Ingest, until_error
from fewlabels_core.ingest.folders import folder_files, list_folder
from fewlabels_core.ingest.records import IncomingFile
from fewlabels_worker.run import Run

MAX_LISTED_PROBLEMS = 1000
_STATUSES = ("added", "duplicate", "ignored", "rejected")
_NAMES_BETWEEN_CHECKS = 1000


def import_archive(run: Run) -> None:
    blobs, key = run.backend.blobs, run.params["key"]
    if not blobs.exists(key):
        raise NotFound("The archive is no longer stored. Upload it again.")
    limit = run.backend.settings.max_unpacked_bytes
    archive = Archive(blobs.path(key), limit, run.params.get("name_encoding"))
    with run.backend.read() as session:
        earlier = run.job(session).result

    def names() -> Iterator[str]:
        for count, file in enumerate(until_error(archive, [])):
            if count % _NAMES_BETWEEN_CHECKS == 0:
                run.check_claim()
            yield file.name

    # A tar has no index, so the number of files is estimated from the bytes read.
    _import(run, archive, names(), lambda done: round(done / (archive.fraction_read or 1)), earlier)
    blobs.delete(job_folder(run.job_id))


def import_folder(run: Run) -> None:
    root = Path(run.params["folder"])
    if not root.is_dir():
        raise NotFound(f"The folder {root} is no longer there.")
    names = list_folder(root, leave_out=run.backend.settings.data_dir)
    _import(run, folder_files(root, names), names, lambda _done: len(names), None)


def _import(
    run: Run,
    files: Iterable[IncomingFile],
    names: Iterable[str],
    total_given: Callable[[int], int],
    earlier: dict[str, Any] | None,
) -> None:
    """Goes on after the files that the `earlier` result has counted."""
    folders = ClassFolders.of_paths(names) if run.params["labels_from_folders"] else None
    ingest = Ingest(run.backend, run.project_id, run.user_id, folders, run.publish)
    counts = {name: earlier[name] if earlier else 0 for name in (*_STATUSES, "labeled")}
    problems: list[dict[str, str]] = list(earlier["problems"]) if earlier else []
    done = first = sum(counts[status] for status in _STATUSES)
    started = time.monotonic()

    def result() -> dict[str, Any]:
        return counts | {"problems": list(problems)}

    for outcomes in ingest.batches(islice(files, first, None)):
        done += len(outcomes)
        for outcome in outcomes:
            counts[outcome.status] += 1
            counts["labeled"] += outcome.labeled
            if outcome.reason and outcome.status != "ignored" and len(problems) < MAX_LISTED_PROBLEMS:
                problems.append({"name": outcome.name, "reason": outcome.reason})
        with run.publish() as session:
            run.report(session, done, total_given(done), (done - first) / (time.monotonic() - started))
            run.job(session).result = result()
    with run.publish() as session:
        run.report(session, done, done, None)
        run.finish(session, result())
