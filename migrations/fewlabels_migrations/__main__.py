"""`python -m fewlabels_migrations NUMBER MESSAGE` drafts the migration for what changed in the tables."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from fewlabels_core.database import Sqlite
from fewlabels_migrations import alembic_config, upgrade

number, message = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    database = Sqlite(Path(folder) / "draft.db")
    upgrade(database)
    with database.writer.begin() as connection:
        command.revision(alembic_config(connection), message, autogenerate=True, rev_id=number)
