from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import MetaData, Table, select, text

from fewlabels_core.database import Database
from fewlabels_core.errors import Conflict
from fewlabels_core.projects import create_project
from fewlabels_core.tables import Base, Project, now
from fewlabels_migrations import alembic_config, upgrade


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


def test_a_project_from_the_first_tables_opens_whole(tmp_path):
    with closing(Database(tmp_path / "old.db")) as database:
        with database.writer.begin() as connection:
            command.upgrade(alembic_config(connection), "0001")
            projects = Table("projects", MetaData(), autoload_with=connection)
            row = {column.name: 0 for column in projects.columns if not column.nullable}
            row |= {"id": "p", "name": "old", "created_at": now(), "labeled_count": 7}
            connection.execute(projects.insert().values(row))
            connection.execute(text("INSERT INTO classes VALUES ('c', 'p', 0, 'cat', 7)"))
        upgrade(database)
        with database.read() as session:
            project = session.get_one(Project, "p")
            assert (project.labeled_count, project.classes[0].name) == (7, "cat")
            assert (project.invariances, project.auto_train_minutes, project.network) == ({}, 5, None)


def test_a_newer_release_s_data_is_refused(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer fewlabels"):
        upgrade(database)
