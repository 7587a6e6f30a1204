"""The checks of `fewlabels doctor --full`. They read everything that is stored, and repair what they can."""

import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy import select

from fewlabels.local.doctor.findings import Finding
from fewlabels_core.backend import Backend
from fewlabels_core.backups.copier import Progress, checksum_if_good
from fewlabels_core.backups.manifest import read_manifest
from fewlabels_core.database.integrity import rebuild_indexes, structural_faults
from fewlabels_core.errors import Unavailable
from fewlabels_core.jobs import states
from fewlabels_core.jobs.kinds import REPAIR
from fewlabels_core.maintenance.counters import correct_counters
from fewlabels_core.maintenance.rechecking import recheck_losses
from fewlabels_core.maintenance.sweep import recover_silent_jobs
from fewlabels_core.pool.linked.files import set_states
from fewlabels_core.pool.linked.places import FolderGone, has_hash, real_name, stored_folder
from fewlabels_core.pool.missing import gone_among, mark_gone, mark_stored
from fewlabels_core.pool.originals import FileGone, linked_file, read_stored
from fewlabels_core.projects import get_project
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.storage import original_key
from fewlabels_core.storage.integrity import DamagedFile, is_intact, sha256_of
from fewlabels_core.tables import Damage, Image, ImagePath, Job, LinkedFile, Project
from fewlabels_worker.repair.job import damaged_among, stored_files
from fewlabels_worker.runtime.runner import Runner

_IMAGES_AT_ONCE, _NAMED_IMAGES = 500, 3


def check_rows(backend: Backend) -> Finding:
    repaired = []
    if (faults := structural_faults(backend.database)) and all("index" in fault for fault in faults):
        rebuild_indexes(backend.database)
        repaired, faults = ["the indexes"], structural_faults(backend.database)
    if faults:
        return Finding("rows", False, f"{backend.database} is damaged. Restore a backup.", lost=faults)
    for project in _projects(backend):
        with backend.write(project.id) as session:
            wrong = correct_counters(session, get_project(session, project.id, lock=True))
        repaired += [f"{project.name}: {name}" for name in wrong]
    return Finding("rows", True, _summary("tables, indexes and counts", repaired, []), repaired)


def check_images(backend: Backend, backup: Path | None, show: Progress) -> Finding:
    repaired, lost, done = list[str](), list[str](), 0
    # A text lies in the database, whose own check covers it.
    with_files = [project for project in _projects(backend) if not project.is_text]
    total = sum(project.pool.image_count for project in with_files)
    for project in with_files:
        try:
            stranded: list[str] = []
            for images in _chunks(backend, project):
                mended, gone, unreached = _check_some(backend, project, images, backup)
                repaired += [f"{project.name}: {image.name}" for image in mended]
                removed = {image.id for image in images if image.state == "removed"}
                lost += [f"{project.name}: {fault}" for fault in gone if fault.image.id not in removed]
                stranded += [image.name for image in unreached if image.id not in removed]
                show(done := done + len(images), total)
            if stranded:
                names = ", ".join(map(repr, stranded[:_NAMED_IMAGES]))
                lost.append(
                    f"{project.name}: Its folder is gone or empty, and the storage lacks {len(stranded):,} "
                    f"of its images, such as {names}. Plug its drive in, or use `fewlabels relink`."
                )
        except Unavailable as error:
            lost.append(f"{project.name}: {error}")
    return Finding("images", not lost, _summary(f"{done:,} images", repaired, lost), repaired, lost)


def check_arrays(backend: Backend, backup: Path | None) -> Finding:
    repaired, lost, count = list[str](), list[str](), 0
    checksums = manifest.checksums if backup and (manifest := read_manifest(backup)) else {}

    def good_copies(key: str) -> list[Path]:
        return [path for path in _in_backup(backup, key) if checksum_if_good(key, path, checksums.get(key))]

    def differs(key: str) -> bool:
        """In a file with no checksum of its own, only the backup's copy shows a small change."""
        for copy in good_copies(key):
            with backend.blobs.fetched(key) as path:
                return not checksum_if_good(key, path, sha256_of(copy))
        return False

    for project in _projects(backend):
        count += len(files := stored_files(backend, project.id))
        found, error = _damaged_now(backend, project, files), None
        different = set(filter(differs, files - found)) & stored_files(backend, project.id)
        found |= different & checksums.keys()
        lost += [
            f"{project.name}: {key} differs from {copy}, and no checksum tells which is right. "
            "Delete the one that you distrust, and run this again."
            for key in sorted(different - found)
            for copy in _in_backup(backup, key)
        ]
        if left := [key for key in sorted(found) if not _copy_in(backend, key, good_copies(key))]:
            for key in left:
                report_damage(backend, key, again=True)
            error = _repair(backend, project).error
        recheck_losses(backend, project.id)
        with backend.read() as session:
            losses = dict(
                session.execute(select(Damage.key, Damage.loss).filter_by(project_id=project.id)).all()
            )
        # Read again, so that nothing is called repaired on the job's word.
        still = _damaged_now(backend, project, found | losses.keys())
        repaired += [f"{project.name}: {key}" for key in sorted(found - still)]
        for key in sorted(still):
            lost.append(
                f"{project.name}: " + (losses.get(key) or f"{DamagedFile(key)} {error or ''}".strip())
            )
    return Finding("files", not lost, _summary(f"{count:,} files of arrays", repaired, lost), repaired, lost)


def _damaged_now(backend: Backend, project: Project, keys: set[str]) -> set[str]:
    """Without those that a running worker has pruned or replaced meanwhile."""
    return damaged_among(backend, keys) & stored_files(backend, project.id)


def _check_some(
    backend: Backend, project: Project, images: Sequence[Image], backup: Path | None
) -> tuple[list[Image], list[FileGone], list[Image]]:
    """Those that have a good file again, those that have none, and those whose folder is gone."""
    gone, unreached = _without_a_file(backend, images)
    faulty = {fault.image.id for fault in gone} | {image.id for image in unreached}
    doubtful = [image for image in images if image.id in faulty or image.missing]
    for image in (image for image in doubtful if image.id in faulty):
        key = original_key(image.sha256)
        _copy_in(backend, key, [*_in_backup(backup, key), *_other_copies(backend, project, image)])
    gone, unreached = _without_a_file(backend, doubtful)
    mark_gone(backend, gone)
    still = {fault.image.id for fault in gone} | {image.id for image in unreached}
    mended = [image for image in doubtful if image.id not in still]
    for image in mended:
        if read_stored(backend, image.sha256):
            mark_stored(backend, [image.sha256])
            continue
        link = linked_file(backend, image).link
        with backend.write(project.id) as session:
            set_states(session, get_project(session, project.id, lock=True), [(image.id, link, "ok")])
    return mended, gone, unreached


def _without_a_file(backend: Backend, images: Sequence[Image]) -> tuple[list[FileGone], list[Image]]:
    """An image whose folder is gone is not called lost: its drive may only be unplugged."""
    try:
        return gone_among(backend, images), []
    except FolderGone:
        return [], [image for image in images if not read_stored(backend, image.sha256)]


def _other_copies(backend: Backend, project: Project, image: Image) -> list[Path]:
    """In the folder that the project was loaded from, and in those that other projects read in place."""
    links = select(Project.linked_folder, LinkedFile.path).select_from(LinkedFile).join(Project)
    same = links.join(Image, Image.id == LinkedFile.image_id).where(Image.sha256 == image.sha256)
    with backend.read() as session:
        linked = [
            (stored_folder(backend.settings, at), real_name(path)) for at, path in session.execute(same) if at
        ]
        names = session.scalars(select(ImagePath.path).filter_by(image_id=image.id)).all()
    source = urlsplit(project.source or "")
    paths = [folder.path(name) for folder, name in linked if has_hash(folder, name, image.sha256)]
    return paths + [Path(real_name(source.path), name) for name in names if source.scheme == "file"]


def _in_backup(backup: Path | None, key: str) -> list[Path]:
    return [backup / "blobs" / key] if backup else []


def _copy_in(backend: Backend, key: str, candidates: list[Path]) -> bool:
    for path in candidates:
        with suppress(PermissionError):
            if path.is_file() and is_intact(key, path):
                backend.blobs.require_room(path.stat().st_size)
                with backend.blobs.writing(key) as draft:
                    shutil.copyfile(path, draft)
                return True
    return False


def _repair(backend: Backend, project: Project) -> Job:
    """Does the project's repair job in this process, unless a worker is quicker to take it."""
    runner, ended = Runner(backend, f"doctor-{secrets.token_hex(4)}", ["doctor"]), threading.Event()

    def keep_claim() -> None:
        while not ended.wait(backend.settings.worker_timeout_seconds / 6):
            runner.beat()

    heartbeat = threading.Thread(target=keep_claim, name="heartbeat")
    heartbeat.start()
    try:
        while True:
            with backend.write(durable=False) as session:
                recover_silent_jobs(session, backend.settings)  # no server may be there to do it
                job = REPAIR.latest(session, project.id)
            assert job
            if job.state not in states.ACTIVE:
                return job
            if job.state == "queued":
                runner.run_job(job.id)
            else:
                time.sleep(0.5)
    finally:
        ended.set()
        heartbeat.join()
        runner.retire()


def _projects(backend: Backend) -> Sequence[Project]:
    with backend.read() as session:
        return session.scalars(select(Project).where(~Project.deleted).order_by(Project.id)).all()


def _chunks(backend: Backend, project: Project) -> Iterator[Sequence[Image]]:
    for first in range(0, project.pool.image_count, _IMAGES_AT_ONCE):
        some = Image.project_id == project.id, Image.number.between(first, first + _IMAGES_AT_ONCE - 1)
        with backend.read() as session:
            images = session.scalars(select(Image).where(*some)).all()
        yield images


def _summary(what: str, repaired: list[str], lost: list[str]) -> str:
    counts = [
        f"{len(some):,} {fate}" for some, fate in ((repaired, "repaired"), (lost, "not repaired")) if some
    ]
    return f"{what} checked: {', '.join(counts) or 'all whole'}"
