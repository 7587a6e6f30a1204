"""Texts are always copied into the database, so none is ever missing or read in place."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage, Conflict
from fewlabels_core.media.decoding import ImageFacts
from fewlabels_core.pool.field_imports import store_own
from fewlabels_core.pool.ingest.records import Candidate, IncomingFile, Outcome, Place
from fewlabels_core.pool.ingest.text_files import check_text_size, read_text, text_hash
from fewlabels_core.pool.name_fields import name_key
from fewlabels_core.pool.texts import TEXT_TYPE, text_row
from fewlabels_core.tables import Image, Project, Text, TextName, new_id
from fewlabels_core.text.paths import TABLE_ENDINGS, has_image_ending, is_text_name

_FACTS = ImageFacts(TEXT_TYPE, 0, 0)


def require_texts(project: Project) -> None:
    if not project.is_text:
        raise Conflict("This project holds images. For texts, create a project with the media `text`.")


class Texts:
    def __init__(self, backend: Backend, origin: str | None, any_name: bool) -> None:
        """`origin` names the upload among the imports of fields."""
        self._backend, self._origin, self._any_name = backend, origin, any_name

    def read(self, file: IncomingFile, outcome: Outcome) -> Candidate:
        if not (self._any_name or is_text_name(outcome.name)):
            raise BadImage(_why_no_text(outcome.name))
        check_text_size(file.size, self._backend.settings)
        data = read_text(file.read(), self._backend.settings).encode()
        return Candidate(outcome, data, hashlib.sha256(data).hexdigest())

    def hash_of(self, data: bytes) -> str | None:
        try:
            return text_hash(read_text(data, self._backend.settings))
        except BadImage:
            return None

    def stored_whole(self, hashes: Collection[str]) -> set[str]:
        return set(hashes)

    def inspect(self, new: Sequence[Candidate]) -> None:
        for candidate in new:
            candidate.facts = _FACTS

    def storing(self, good: Sequence[Candidate], known: Mapping[str, str]) -> AbstractContextManager[None]:
        # Once as it is, and once for searching.
        self._backend.blobs.require_room(2 * sum(len(c.data) for c in good if c.sha256 not in known))
        return nullcontext()

    def record(self, session: Session, project: Project, candidates: Sequence[Candidate]) -> None:
        added = {str(c.outcome.id): c for c in candidates if c.outcome.status == "added"}
        repeated = [c for c in candidates if c.outcome.status != "added"]
        first = project.pool.image_count - len(added)
        if added:
            rows = [
                text_row(image_id, project.id, number, candidate.data.decode())
                for number, (image_id, candidate) in enumerate(added.items(), start=first)
            ]
            session.execute(insert(Text), rows)
        _add_names(session, project, candidates)
        new_fields = {image_id: c.fields for image_id, c in added.items() if c.fields}
        known_fields = _fields_of_known(session, [c for c in repeated if c.fields and self._origin], added)
        if new_fields or known_fields:
            store_own(session, project, self._origin or "", new_fields, known_fields)


def _add_names(session: Session, project: Project, candidates: Sequence[Candidate]) -> None:
    arrival = new_id()
    rows = [
        {"project_id": project.id, "image_id": c.outcome.id, "path": c.outcome.name}
        | (c.place or Place(arrival, position))._asdict()
        | {"fields": None if c.outcome.status == "added" else c.fields}
        for position, c in enumerate(candidates)
        if c.is_new_name
    ]
    if rows:
        session.execute(insert(TextName).execution_options(render_nulls=True), rows)


def _fields_of_known(
    session: Session, repeated: Sequence[Candidate], added: Collection[str]
) -> dict[str, dict[str, str]]:
    """A text has the fields that come with its first name. Those of another name stay with that name."""
    known = [c for c in repeated if not c.is_new_name and c.outcome.id not in added]
    if not known:
        return {}
    names = select(Image.id, Image.name).where(Image.id.in_({c.outcome.id for c in known}))
    first_names, changed = dict(session.execute(names).all()), dict[str, dict[str, str]]()
    for candidate in known:
        image_id, name = str(candidate.outcome.id), candidate.outcome.name
        for field, value in (candidate.fields or {}).items():
            key = field if name == first_names[image_id] else name_key(field, name)
            changed.setdefault(image_id, {}).setdefault(key, value)
    return changed


def _why_no_text(name: str) -> str:
    if has_image_ending(name):
        return "it is an image, and this project holds texts"
    if name.lower().endswith((*TABLE_ENDINGS, ".parquet")):
        return "it is no .txt file; if it is a table of texts, upload it as a table"
    return "it is no .txt file; save it as plain text"
