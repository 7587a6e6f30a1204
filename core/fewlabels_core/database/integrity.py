"""The database's own structure: its pages, indexes and references."""

from sqlalchemy import func, literal_column, select

from fewlabels_core.database.interface import Database
from fewlabels_core.tables import Base


def structural_faults(database: Database) -> list[str]:
    """Reads every row. A page that cannot be read at all raises the database's error."""
    with database.read() as session:
        if database.reader.dialect.name == "postgresql":
            # It holds references itself, and checks a page as it reads it.
            for table in Base.metadata.sorted_tables:
                session.execute(select(func.count(literal_column("t::text"))).select_from(table.alias("t")))
            return []
        run = session.connection().exec_driver_sql
        faults = [text for (text,) in run("PRAGMA integrity_check") if text != "ok"]
        return faults or [
            f"row {row} of {table} names a row that {parent} lacks"
            for table, row, parent, _ in run("PRAGMA foreign_key_check")
        ]


def rebuild_indexes(database: Database) -> None:
    """Of SQLite, from its tables."""
    with database.write() as session:
        session.connection().exec_driver_sql("REINDEX")
