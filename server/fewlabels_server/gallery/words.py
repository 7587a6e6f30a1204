"""Search by words, and the part of a long text that a list shows."""

import re
from collections.abc import Iterable

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.pool.texts import folded
from fewlabels_core.tables import Project, Text

EXCERPT = 1000
_TERM = re.compile(r'["“„]([^"“”]+)["”“]|([^\s"“”„]+)')


def holding_words(session: Session, project: Project, typed: str) -> Iterable[int]:
    """The numbers of the texts that hold every word and quoted phrase, also as a part of a longer word."""
    if not project.is_text:
        raise InvalidInput("words: this project holds images. Search their paths with `path`.")
    terms = {folded(phrase or word) for phrase, word in _TERM.findall(typed)}
    holds = (Text.folded.contains(term, autoescape=True) for term in terms)
    return session.scalars(select(Text.number).where(Text.project_id == project.id, *holds))


def excerpts(session: Session, project: Project, numbers: list[int]) -> dict[int, str]:
    if not project.is_text:
        return {}
    starts = select(Text.number, func.substr(Text.content, 1, EXCERPT + 1))
    rows = session.execute(starts.where(Text.project_id == project.id, Text.number.in_(numbers)))
    return {number: start[:EXCERPT] + "…" * (len(start) > EXCERPT) for number, start in rows}
