"""Brings a database to this release's tables."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from fewlabels_core.database import Database
from fewlabels_core.errors import Conflict, DatabaseUnavailable


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def stored_revision(connection: Connection) -> str | None:
    """None for an empty database. One from a newer release is refused."""
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in {script.revision for script in _scripts().walk_revisions()}:
        raise Conflict(
            f"This database was written by a newer fewlabels (format {current}), and is left untouched. "
            "Upgrade to open it."
        )
    return current


def latest_revision() -> str:
    return str(_scripts().get_current_head())


def require_latest(database: Database) -> None:
    with database.read() as session:
        if stored_revision(session.connection()) != latest_revision():
            raise DatabaseUnavailable("The database lacks this release's tables. Run `fewlabels migrate`.")


def upgrade(database: Database, revision: str = "head") -> None:
    """All pending migrations, in one transaction."""
    with database.read() as session:
        if stored_revision(session.connection()) == latest_revision():
            return
    with database.write() as session:
        stored_revision(session.connection())
        command.upgrade(alembic_config(session.connection()), revision)


@cache
def _scripts() -> ScriptDirectory:
    return ScriptDirectory(Path(__file__).parent)
