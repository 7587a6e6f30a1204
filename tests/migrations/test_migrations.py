from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import select, text

from fewlabels_core.database import Database
from fewlabels_core.errors import Conflict
from fewlabels_core.projects import create_project
from fewlabels_core.tables import Base, Project
from fewlabels_migrations import upgrade


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "100% odd?.db")) as opened:
        upgrade(opened)
        yield opened


def test_the_migrations_make_exactly_the_tables_that_the_code_uses(database):
    with database.writer.begin() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Base.metadata) == []


def test_upgrading_again_keeps_the_data(database):
    with database.write() as session:
        create_project(session, "kept", ["a"])
    upgrade(database)
    with database.read() as session:
        assert session.scalars(select(Project.name)).all() == ["kept"]


def test_a_newer_release_s_data_is_refused(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer fewlabels"):
        upgrade(database)
