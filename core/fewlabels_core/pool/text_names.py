"""Goes through a text project's names in the order in which the user gave them."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, select, tuple_

from fewlabels_core.backend import Backend
from fewlabels_core.tables import TextName

GIVEN_ORDER = TextName.arrival, TextName.position


def name_ranges(backend: Backend, project_id: str, size: int) -> Iterator[ColumnElement[bool]]:
    """Conditions on `TextName`, each for the next so many."""
    own, place = TextName.project_id == project_id, tuple_(*GIVEN_ORDER)
    last: Any = "", 0
    while True:
        rest = own & (place > tuple_(*last))
        with backend.read() as session:
            ordered = select(*GIVEN_ORDER).where(rest).order_by(*GIVEN_ORDER)
            last = session.execute(ordered.offset(size - 1).limit(1)).first()
        yield rest & (place <= tuple_(*last)) if last else rest
        if not last:
            return
