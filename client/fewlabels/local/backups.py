"""A backup is a data folder: a SQLite file and the files, whatever it was made from."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select, table
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import BlobStore
from fewlabels_core.blobs.folder import FolderStore, sync
from fewlabels_core.blobs.keys import IMAGES, INPUTS, PROJECTS
from fewlabels_core.blobs.needed import needed_keys
from fewlabels_core.blobs.store import Stored
from fewlabels_core.database import SQLITE_FILE, Database, Sqlite
from fewlabels_core.database.copying import replace_rows
from fewlabels_core.errors import Conflict, DiskFull, InvalidInput, NotFound
from fewlabels_core.jobs.workers import start_afresh
from fewlabels_core.tables import Project, User, now
from fewlabels_migrations import stored_revision, upgrade

MARKER = "backup.json"
Progress = Callable[[int, int], object]
_LOG_FILE = f"{SQLITE_FILE}-wal"
_FILES_AT_ONCE = 200
_SNAPSHOT_TRIES = 5


class Outcome(NamedTuple):
    projects: int
    images: int
    label_events: int
    copied_files: int
    copied_bytes: int
    # Keys that rows name, and that the source does not have.
    missing: list[str]


class _Copier:
    def __init__(self, source: BlobStore, target: BlobStore, show: Progress) -> None:
        self._source, self._target, self._show = source, target, show
        self.files = self.bytes = 0
        self.in_source: set[str] = set()
        self.in_target = {stored.key: stored for stored in _everything(target)}

    def copy_new(self) -> None:
        """Only a job's files are ever written again under the same key."""
        wanted, self.in_source = [], set()
        for stored in _everything(self._source):
            self.in_source.add(stored.key)
            copy = self.in_target.get(stored.key)
            is_rewritten = copy and stored.key.startswith(INPUTS) and stored.written_at > copy.written_at
            if copy is None or copy.size != stored.size or is_rewritten:
                wanted.append(stored)
        self._target.require_room(sum(stored.size for stored in wanted))
        total, rest = self.files + len(wanted), iter(wanted)
        with ThreadPoolExecutor(8) as threads:
            while some := {stored.key: stored for stored in islice(rest, _FILES_AT_ONCE)}:
                with self._target.staging(some) as staged:
                    found = threads.map(self._fetch, staged, staged.values())
                    fetched = {
                        key: staged[key] for key, is_there in zip(staged, found, strict=True) if is_there
                    }
                    self._target.put_files(fetched)
                self.in_target |= {key: some[key] for key in fetched}
                self.files, self.bytes = (
                    self.files + len(fetched),
                    self.bytes + sum(some[k].size for k in fetched),
                )
                self._show(self.files, total)

    def _fetch(self, key: str, path: Path) -> bool:
        try:
            self._source.copy_out(key, path)
        except FileNotFoundError:
            return False  # pruned since it was listed
        return True

    def outcome(self, database: Database) -> Outcome:
        with database.read() as session:
            names = ("projects", "images", "label_events")
            projects, images, events = (
                session.scalar(select(func.count()).select_from(table(n))) or 0 for n in names
            )
            missing = sorted({key for key in needed_keys(session.connection()) if key not in self.in_target})
        return Outcome(projects, images, events, self.files, self.bytes, missing)


def _everything(store: BlobStore) -> Iterator[Stored]:
    for folder in (PROJECTS, INPUTS, IMAGES):
        yield from store.listing(folder)


def back_up(backend: Backend, folder: Path, show: Progress) -> Outcome:
    """An earlier backup in the folder stays whole until the new one is."""
    with backend.read() as session:
        if (revision := stored_revision(session.connection())) is None:
            raise NotFound(f"{backend.database} is empty.")
    _claim(folder, backend.settings.data_dir)
    files = FolderStore(folder / "blobs")
    copier, draft, lacking = _Copier(backend.blobs, files, show), folder / "draft", set[str]()
    # Files first, so that little can be pruned between the snapshot and the copying of the rest.
    copier.copy_new()
    for _ in range(_SNAPSHOT_TRIES):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        with closing(Sqlite(draft / SQLITE_FILE)) as copy:
            upgrade(copy, revision)
            with backend.read() as source, copy.write() as target:
                replace_rows(source.connection(), target.connection())
            copier.copy_new()
            outcome = copier.outcome(copy)
            with copy.read() as session:
                needed = set(needed_keys(session.connection()))
        # What a later snapshot lacks too was not pruned; it is lost.
        if lacking.issuperset(outcome.missing):
            break
        lacking.update(outcome.missing)
    if (draft / _LOG_FILE).exists():
        raise DiskFull(f"The database could not be written out whole. Is the disk of {folder} full?")
    for leftover in folder.glob(f"{SQLITE_FILE}-*"):
        leftover.unlink()
    (draft / SQLITE_FILE).replace(folder / SQLITE_FILE)
    shutil.rmtree(draft)
    (folder / MARKER).write_text(json.dumps({"made_at": now().isoformat(), "format": revision}))
    sync(folder)
    files.delete_files(copier.in_target.keys() - copier.in_source - needed)
    return outcome


def _claim(folder: Path, data: Path) -> None:
    if folder.is_relative_to(data) or data.is_relative_to(folder):
        raise InvalidInput(f"The backup cannot lie in the data folder {data}, nor around it.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / "up.lock").exists():
        raise Conflict(
            f"fewlabels has run on {folder}, so it may hold labels of its own. Choose another folder."
        )
    if not (folder / MARKER).exists():
        if any(folder.iterdir()):
            raise Conflict(f"{folder} is not empty, and holds no backup. Choose another folder.")
        (folder / MARKER).write_text("{}")


def restore_from(folder: Path, backend: Backend, show: Progress) -> Outcome:
    """The rows appear all at once, after the files, so one that breaks off can simply be run again."""
    if not (folder / SQLITE_FILE).is_file():
        raise NotFound(f"{folder} holds no finished backup: there is no {SQLITE_FILE}.")
    with tempfile.TemporaryDirectory(dir=backend.blobs.scratch) as scratch:
        # The copy is migrated, and the backup stays as it is.
        _copy_database(folder, Path(scratch, SQLITE_FILE))
        with closing(Sqlite(Path(scratch, SQLITE_FILE))) as copy:
            upgrade(copy)
            upgrade(backend.database)
            with backend.read() as session:
                _require_empty(backend, session)
            copier = _Copier(FolderStore(folder / "blobs"), backend.blobs, show)
            copier.copy_new()
            with copy.read() as source, backend.write() as target:
                _require_empty(backend, target)
                replace_rows(source.connection(), target.connection())
                start_afresh(target)
            return copier.outcome(copy)


def _copy_database(folder: Path, target: Path) -> None:
    if not (folder / _LOG_FILE).exists():
        shutil.copyfile(folder / SQLITE_FILE, target)  # opening it would need the right to write beside it
        return
    with (
        closing(sqlite3.connect(f"{(folder / SQLITE_FILE).as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(target)) as copy,
    ):
        source.backup(copy)


def _require_empty(backend: Backend, session: Session) -> None:
    if session.scalar(select(Project.id)) or session.scalar(
        select(User.id).where(User.password_hash.is_not(None))
    ):
        raise Conflict(f"{backend.database} already has projects or users. Restore into an empty one.")
