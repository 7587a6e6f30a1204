"""Connections and transactions."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, PoolProxiedConnection, create_engine, event
from sqlalchemy.orm import Session

_BUSY_SECONDS = 60


class Database:
    def __init__(self, path: Path) -> None:
        self._reader = _sqlite_engine(path, begin="BEGIN", pragmas=["query_only=ON"])
        # A deferred transaction that turns into a write fails at once, whatever the busy timeout.
        writing = ["journal_mode=WAL", "foreign_keys=ON"]
        self.writer = _sqlite_engine(path, "BEGIN IMMEDIATE", [*writing, "synchronous=FULL"])
        self._unsynced_writer = _sqlite_engine(path, "BEGIN IMMEDIATE", [*writing, "synchronous=NORMAL"])
        # Threads queue here, rather than in SQLite's sleep-and-retry loop.
        self._write_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view of the database."""
        with Session(self._reader) as session:
            yield session

    def look_up(self) -> AbstractContextManager[PoolProxiedConnection]:
        """A bare connection for prepared queries by key. These never wait for a writer."""
        return closing(self._reader.raw_connection())

    def jot_down(self) -> AbstractContextManager[PoolProxiedConnection]:
        """A bare connection on which each statement commits by itself, unsynced.

        SQLite takes and frees the write lock within one call, so it is never held while Python waits.
        """
        return closing(self._unsynced_writer.raw_connection())

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. Keep it short: all writers wait for it.

        One that is not `durable` saves the wait for the disk; only a power cut can then undo it.
        """
        engine = self.writer if durable else self._unsynced_writer
        with self._write_lock, Session(engine, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self._reader.dispose()
        self._unsynced_writer.dispose()
        self.writer.dispose()


def _sqlite_engine(path: Path, begin: str, pragmas: list[str]) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        pool_size=8,
        max_overflow=-1,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def start(connection: Connection) -> None:
        connection.exec_driver_sql(begin)

    return engine
