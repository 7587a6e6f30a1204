"""Imports an uploaded archive, or a folder that the command line named."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from fewlabels_core.errors import NotFound
from fewlabels_core.jobs.kinds import ArchiveImport, FolderImport, Import
from fewlabels_core.pool.ingest.archives import Archive
from fewlabels_core.pool.ingest.files import Ingest, until_error
from fewlabels_core.pool.ingest.folders import folder_files
from fewlabels_core.pool.ingest.records import IncomingFile
from fewlabels_core.pool.linked.files import set_states
from fewlabels_core.pool.linked.places import DiskFolder, Folder, open_folder
from fewlabels_core.pool.linked.scanning import scan
from fewlabels_core.storage import job_folder
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_worker.imports import progress
from fewlabels_worker.runtime.run import Run

_NAMES_BETWEEN_CHECKS = 1000


def import_archive(run: Run[ArchiveImport]) -> None:
    blobs, key = run.backend.blobs, run.params.key
    if not blobs.exists(key):
        raise NotFound("The archive is no longer stored. Upload it again.")
    limit = run.backend.settings.max_unpacked_bytes
    archive = Archive(blobs.path(key), limit, run.params.name_encoding)
    with run.backend.read() as session:
        earlier = run.job(session).result

    def names() -> Iterator[str]:
        for count, file in enumerate(until_error(archive, [])):
            if count % _NAMES_BETWEEN_CHECKS == 0:
                run.check_claim()
            yield file.name

    # A tar has no index, so the number of files is estimated from the bytes read.
    rest = islice(archive, progress.counted(earlier), None)
    for _ in _import(run, rest, names(), lambda done: round(done / (archive.fraction_read or 1)), earlier):
        pass
    blobs.delete(job_folder(run.job_id))


def import_folder(run: Run[FolderImport]) -> None:
    root, in_place = open_folder(run.backend.settings, run.params.folder), run.params.in_place
    if in_place or not isinstance(root, DiskFolder):
        root.require()
    elif not root.root.is_dir():
        raise NotFound(f"The folder {root} is no longer there.")
    blobs, key = run.backend.blobs, f"{job_folder(run.job_id)}/listing"
    with run.backend.read() as session:
        earlier = run.job(session).result
    listing = None
    with suppress(FileNotFoundError, ValueError):
        listing = json.loads(blobs.read(key)) if earlier else None
    if listing is None:
        listing, earlier = _list(run, root, in_place)
        blobs.put_many({key: json.dumps(listing).encode()})
    names, passed = listing["names"], listing["passed_over"]
    files = folder_files(root, names[progress.counted(earlier) - passed :], in_place, listing["known"])
    if not progress.has_given_way(
        run, _import(run, files, names, lambda _done: passed + len(names), earlier)
    ):
        blobs.delete(job_folder(run.job_id))


def _list(run: Run[FolderImport], root: Folder, in_place: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The files to go through, and the result so far. Of a linked folder, it notes what is gone."""
    names, known = [] if run.params.is_watched else root.names(), dict[str, str]()
    random.shuffle(names)  # so that the first to arrive are a sample of them all
    count = run.read_project().pool.image_count if in_place else 0
    for findings in scan(run.backend, run.project_id, count, root):
        known |= findings.unchanged
        with run.publish() as session:
            set_states(session, run.project(session, lock=True), findings.changes)
    passed = 0
    if not run.params.labels_from_folders:
        wanted = [name for name in names if name not in known]
        names, known, passed = wanted, {}, len(names) - len(wanted)
    return {"names": names, "known": known, "passed_over": passed}, {"duplicate": passed}


def _import(
    run: Run[Import],
    files: Iterable[IncomingFile],
    names: Iterable[str],
    total_given: Callable[[int], int],
    earlier: dict[str, Any] | None,
) -> Iterator[None]:
    """`files` are those after the ones that the `earlier` result has counted. Yields after each batch."""
    folders = ClassFolders.of_paths(names) if run.params.labels_from_folders else None
    fields = run.params.fields
    ingest = Ingest(run.backend, run.project_id, run.user_id, folders, run.publish, fields, gently=run.gently)
    result = progress.result_so_far(earlier)
    yield from progress.reported(run, ingest.batches(files), total_given, result)
    progress.finish(run, result)
