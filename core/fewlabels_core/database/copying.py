"""Copies every row between two databases of the same format, whatever their kinds."""

from collections.abc import Mapping

from sqlalchemy import JSON, Connection, MetaData, Table, delete, insert, select

from fewlabels_core.tables import Base

_ROWS_AT_ONCE = 5000


def tables_of(connection: Connection) -> list[Table]:
    """As they are stored, which may be an older format. Those that others refer to come first."""
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: name in Base.metadata.tables)
    for table in metadata.tables.values():
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = True
    return metadata.sorted_tables


def tables_named(connection: Connection, *names: str) -> Mapping[str, Table]:
    """Those of them that the stored format has."""
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: name in names, resolve_fks=False)
    return metadata.tables


def replace_rows(source: Connection, target: Connection) -> None:
    """In the transactions that the two have open."""
    stored, tables = {table.name: table for table in tables_of(source)}, tables_of(target)
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        rows = source.execute(select(stored[table.name]).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in some])
