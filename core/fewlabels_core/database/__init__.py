"""Connections and transactions, on SQLite or PostgreSQL."""

from fewlabels_core.database.interface import Database
from fewlabels_core.database.sqlite import Sqlite
from fewlabels_core.settings import Settings

__all__ = ["SQLITE_FILE", "Database", "Sqlite", "open_database"]
SQLITE_FILE = "fewlabels.db"


def open_database(settings: Settings) -> Database:
    if settings.database_url is None:
        return Sqlite(settings.data_dir / SQLITE_FILE)
    from fewlabels_core.database.postgres import Postgres

    return Postgres(settings.database_url.get_secret_value(), settings.worker_timeout_seconds)
