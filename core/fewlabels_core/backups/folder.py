"""Which folders may be written to as a backup, and the database that one holds."""

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DatabaseError

from fewlabels_core.backups.manifest import MANIFEST
from fewlabels_core.database import SQLITE_FILE
from fewlabels_core.errors import Conflict, InvalidInput

LOG_FILE = f"{SQLITE_FILE}-wal"
# What a new disk has, and what a first backup leaves if it is killed at once.
_HARMLESS = {"lost+found", ".DS_Store", f"{MANIFEST}.new"}


def require_apart(folder: Path, data: Path) -> None:
    if folder.is_relative_to(data) or data.is_relative_to(folder):
        raise InvalidInput(f"The backup cannot lie in the data folder {data}, nor around it.")


def has_run(folder: Path) -> bool:
    """Whether fewlabels was started on it, or something has its database open for writing."""
    log = folder / LOG_FILE
    return (folder / "up.lock").exists() or (log.exists() and log.stat().st_size > 0)


def require_backup_or_empty(folder: Path) -> None:
    if has_run(folder):
        raise Conflict(
            f"fewlabels has run on {folder}, so it may hold labels of its own. Choose another folder."
        )
    if not (folder / MANIFEST).exists() and {path.name for path in folder.iterdir()} - _HARMLESS:
        raise Conflict(f"{folder} is not empty, and holds no backup. Choose another folder.")


@contextmanager
def held(folder: Path, *, to_write: bool) -> Iterator[None]:
    """Locks the folder itself, so that one that is refused, or can only be read, stays as it is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems lock no folders
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_EX if to_write else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Conflict(f"Another backup or restore is at work on {folder}.") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def reading(database: Path) -> Iterator[Connection]:
    """Of a SQLite file that nobody writes. Nothing appears beside it."""
    uri = f"{database.as_uri()}?immutable=1"
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
    with engine.connect() as connection:
        yield connection


def is_sound(connection: Connection) -> bool:
    """By SQLite's own check of its pages and indexes."""
    try:
        return bool(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok")
    except DatabaseError:
        return False


def copy_database(folder: Path, target: Path) -> None:
    if not (folder / LOG_FILE).exists():
        shutil.copyfile(folder / SQLITE_FILE, target)  # opening it would need the right to write beside it
        return
    with (
        closing(sqlite3.connect(f"{(folder / SQLITE_FILE).as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(target)) as copy,
    ):
        source.backup(copy)
