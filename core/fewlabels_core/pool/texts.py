"""The contents of a text project's items."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.database.prepared import Prepared, among
from fewlabels_core.tables import Text
from fewlabels_core.text.searching import searchable

TEXT_TYPE = "text/plain"
_NUMBERS_AT_ONCE = 5000
_BY_ID = Prepared(select(Text.image_id, Text.content).where(among(Text.image_id, "images")))


def text_row(image_id: str, project_id: str, number: int, content: str) -> dict[str, Any]:
    own = {"image_id": image_id, "project_id": project_id, "number": number}
    return own | {"content": content, "folded": folded(content)}


def folded(text: str) -> str:
    return searchable(" ".join(text.split()))


def texts_by_id(session: Session, image_ids: Collection[str]) -> dict[str, str]:
    """Those of them that are texts."""
    return dict(_BY_ID.run(session, images=list(image_ids)))


def texts_by_number(session: Session, project_id: str, numbers: Sequence[int]) -> list[str]:
    """In the order given."""
    own, found = select(Text.number, Text.content).filter_by(project_id=project_id), dict[int, str]()
    for start in range(0, len(numbers), _NUMBERS_AT_ONCE):
        found.update(
            session.execute(own.where(Text.number.in_(numbers[start : start + _NUMBERS_AT_ONCE]))).all()
        )
    return [found[number] for number in numbers]
