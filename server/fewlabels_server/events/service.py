import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sqlalchemy import Row, func, or_, select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import granted_key
from fewlabels_core.errors import InvalidInput
from fewlabels_core.events.feed import Labeled
from fewlabels_core.projects import reading_project
from fewlabels_core.storage.arrays import read_arrays
from fewlabels_core.tables import Certificate, FeedEvent, Image, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import FIRST_SET, Codebook, Codes
from fewlabels_server.events.schemas import Event, EventImage, Events

LATEST = "latest"
# A page ends early with so many.
_IMAGES_A_PAGE = 5000


def cursor_of(project_id: str, number: int) -> str:
    return f"{number:013x}{project_id[-12:]}"


def number_in(cursor: str) -> int:
    return int(cursor[:13], 16)


def position(session: Session, project_id: str, cursor: str | None) -> int:
    """The number of the last event that is not wanted."""
    if cursor == LATEST:
        return session.scalar(select(func.max(FeedEvent.number)).filter_by(project_id=project_id)) or 0
    if cursor and not re.fullmatch(rf"[0-9a-f]{{13}}{re.escape(project_id[-12:])}", cursor):
        raise InvalidInput("cursor: not one that this project's feed gave out")
    return number_in(cursor) if cursor else 0


def list_events(
    backend: Backend, project_id: str, cursor: str | None, limit: int, types: Sequence[str]
) -> Events:
    with reading_project(backend, project_id) as (session, project):
        after = position(session, project.id, cursor)
        own = select(FeedEvent).where(FeedEvent.project_id == project.id, FeedEvent.number > after)
        if types:
            own = own.where(or_(*(FeedEvent.type.startswith(each, autoescape=True) for each in types)))
        found = session.scalars(own.order_by(FeedEvent.number).limit(limit)).all()
        sizes = accumulate(len(row.facts.get("images", ())) for row in found)
        rows = found[: bisect_right(list(sizes), _IMAGES_A_PAGE)]
        is_all = len(rows) == len(found) < limit
        end = max(after, position(session, project.id, LATEST)) if is_all else rows[-1].number
        return Events(
            items=_Teller(backend, session, project).events(rows), next_cursor=cursor_of(project.id, end)
        )


class _Teller:
    """The rows hold numbers and ids, and readers want names."""

    def __init__(self, backend: Backend, session: Session, project: Project) -> None:
        self._backend, self._session, self._project = backend, session, project
        self._taxonomy, self._book = Taxonomy.of(project), Codebook()
        self._grants: dict[str | None, tuple[Codes, Codes] | None] = {}

    def events(self, rows: Sequence[FeedEvent]) -> list[Event]:
        numbers = {_number(entry) for row in rows for entry in row.facts.get("images", ())}
        named = select(Image.number, Image.id, Image.name, Image.sha256).filter_by(
            project_id=self._project.id
        )
        images = {
            image.number: image for image in self._session.execute(named.where(Image.number.in_(numbers)))
        }
        events = []
        for row in rows:
            facts = dict(row.facts)
            if "images" in facts:
                facts["images"] = [self._image(images[_number(entry)], entry) for entry in facts["images"]]
            facts |= {"id": cursor_of(row.project_id, row.number), "type": row.type}
            events.append(Event(at=row.at, project_id=row.project_id, **facts))
        return events

    def _image(self, image: Row[*tuple[Any, ...]], entry: int | list[Any]) -> EventImage:
        facts: dict[str, Any] = {"id": image.id, "file_name": image.name, "sha256": image.sha256}
        if isinstance(entry, list):
            labeled = Labeled(*entry)
            code = self._code_of(labeled)
            if labeled.source == "model" and code == NOTHING:
                labeled = Labeled(labeled.number)  # it has been withdrawn since
            facts |= {"answer": labeled.answer, "source": labeled.source} | self._named(code)
        return EventImage(**facts)

    def _named(self, code: int) -> dict[str, Any]:
        taxonomy = self._taxonomy
        if code < FIRST_SET:
            named = None if code == NOTHING else taxonomy.rows[code]
            return {"class_id": named and named.id, "label": named and named.name}
        label = self._book.label(taxonomy, code)
        ids = {
            "class_ids": taxonomy.ids(label),
            "unknown_class_ids": taxonomy.all_ids(taxonomy.unknown(label)),
        }
        return {"class_id": None, "label": taxonomy.caption(label)} | ids

    def _code_of(self, labeled: Labeled) -> int:
        if labeled.source != "model":
            return self._book.stored(self._taxonomy, labeled.given_id, labeled.multi_hot)
        if labeled.given_id not in self._grants:
            self._grants[labeled.given_id] = self._granted_by(labeled.given_id)
        if (granted := self._grants[labeled.given_id]) is None:
            return NOTHING
        numbers, codes = granted
        place = numbers.searchsorted(numbers.dtype.type(labeled.number))
        return int(codes[place]) if labeled.number in numbers[place : place + 1] else NOTHING

    def _granted_by(self, certificate_id: str | None) -> tuple[Codes, Codes] | None:
        """The images' numbers, and their labels."""
        certificate = self._session.get_one(Certificate, certificate_id)
        if certificate.granted_id is None or certificate.state in ("revoked", "cancelled"):
            return None
        granted = read_arrays(self._backend.blobs, granted_key(certificate))
        return granted["numbers"], self._book.read(self._taxonomy, granted)


def _number(entry: int | list[Any]) -> int:
    return entry if isinstance(entry, int) else int(entry[0])
