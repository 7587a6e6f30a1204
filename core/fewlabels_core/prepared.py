"""Statements for the path that every decision takes: signing in by token, leasing and labeling.

Building a statement and mapping its rows costs SQLAlchemy far more than SQLite needs to run it, and a label
takes a dozen. These are compiled once, and run straight on the driver's connection.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from sqlalchemy import BindParameter, ClauseElement, PoolProxiedConnection, Select, bindparam, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.orm import Session
from sqlalchemy.sql.compiler import SQLCompiler

from fewlabels_core.tables import Base

Record = TypeVar("Record", bound=tuple[Any, ...])
Link = Session | PoolProxiedConnection
_DIALECT = sqlite.dialect(paramstyle="named")


def given(name: str) -> BindParameter[Any]:
    """A value that each call passes by this name."""
    return bindparam(name)


def fields_of(table: type[Base], record: Any) -> Select[*tuple[Any, ...]]:
    """Selects the columns that a named tuple names."""
    return select(*(getattr(table, name) for name in record._fields))


class Prepared:
    """Columns get no defaults, and objects that the session has loaded do not see the change."""

    def __init__(self, statement: ClauseElement) -> None:
        compiled = statement.compile(dialect=_DIALECT)
        assert isinstance(compiled, SQLCompiler)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._sql = str(compiled)
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        self._encoders: dict[str, Callable[[Any], Any]] = {
            name: encode
            for name, bind in binds.items()
            if (encode := bind.type.dialect_impl(_DIALECT).bind_processor(_DIALECT))
        }

    def run(self, link: Link, **values: object) -> list[Any]:
        if isinstance(link, Session):
            link.flush()
            link = link.connection().connection
        values = self._constants | values
        for name, encode in self._encoders.items():
            values[name] = encode(values[name])
        cursor = link.cursor()
        cursor.execute(self._sql, values)
        return list(cursor.fetchall())


class Query(Prepared, Generic[Record]):
    """Rows come as the driver gives them, so select only text and numbers."""

    def __init__(self, record: type[Record], statement: ClauseElement) -> None:
        super().__init__(statement)
        self._record: Callable[..., Record] = record

    def all(self, link: Link, **values: object) -> list[Record]:
        return [self._record(*row) for row in self.run(link, **values)]

    def first(self, link: Link, **values: object) -> Record | None:
        return next(iter(self.all(link, **values)), None)
