"""Finds the text that a cell repeats, as it was written or as a spreadsheet has left it."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.imports.formats.cells import Padded
from fewlabels_core.imports.formats.entries import FindText
from fewlabels_core.imports.pool_names import PoolImage
from fewlabels_core.pool.ingest.text_files import text_hash
from fewlabels_core.tables import Project, Text
from fewlabels_core.text.csv_text import prose_readings

_TEXTS_AT_ONCE = 2000


def text_finder(backend: Backend, project: Project, items: Iterable[PoolImage]) -> FindText | None:
    """None for a project of images."""
    return _PoolTexts(backend, project.id, (item.sha256 for item in items)).find if project.is_text else None


class _PoolTexts:
    def __init__(self, backend: Backend, project_id: str, hashes: Iterable[str]) -> None:
        self._backend, self._project_id, self._hashes = backend, project_id, set(hashes)

    def find(self, cell: str) -> str | None:
        """Its hash. None if the pool lacks it, or has several that differ from it only in their spacing."""
        readings = prose_readings(cell.exact if isinstance(cell, Padded) else cell)
        exact = (sha256 for sha256 in map(text_hash, readings) if sha256 in self._hashes)
        return next(exact, None) or next(filter(None, map(self._loose.get, map(_key, readings))), None)

    @cached_property
    def _loose(self) -> dict[bytes, str | None]:
        found: dict[bytes, str | None] = {}
        for text in self._contents():
            key = _key(text)
            found[key] = None if key in found else text_hash(text)
        return found

    def _contents(self) -> Iterator[str]:
        own = select(Text.content).filter_by(project_id=self._project_id)
        for first in range(0, len(self._hashes), _TEXTS_AT_ONCE):
            with self._backend.read() as session:
                some = session.scalars(
                    own.where(Text.number.between(first, first + _TEXTS_AT_ONCE - 1))
                ).all()
            yield from some


def _key(text: str) -> bytes:
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    return hashlib.blake2b(plain.encode(errors="surrogatepass"), digest_size=16).digest()
