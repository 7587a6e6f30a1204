"""Bounds what a packed table comes to. Parquet and xlsx store a value once, however many cells have it."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple, TypeVar

from fewlabels_core.errors import TooLarge

Row = TypeVar("Row", bound=tuple[int, Any])
# Ordinary tables shrink to a tenth or a hundredth.
_MAX_RATIO, _ALWAYS_ALLOWED = 1000, 32 * 2**20


class Unpacking(NamedTuple):
    limit: int
    advice: str

    @classmethod
    def of(cls, stream: IO[bytes], max_bytes: int) -> "Unpacking":
        limit = max(_ALWAYS_ALLOWED, _MAX_RATIO * stream.seek(0, io.SEEK_END))
        if limit < max_bytes:
            return cls(
                limit, f", over {_MAX_RATIO:,} times its size. Drop what it repeats, or save it as CSV"
            )
        return cls(max_bytes, " (FEWLABELS_MAX_LABEL_FILE_BYTES)")

    def bounded(self, rows: Iterable[Row]) -> Iterator[Row]:
        size = 0
        for row in rows:
            if (size := size + _size(row[1])) > self.limit:
                raise TooLarge(f"The file unpacks to more than {self.limit:,} bytes{self.advice}.")
            yield row


def _size(value: Any) -> int:
    if isinstance(value, str):
        return 1 + len(value)
    if isinstance(value, dict | list | tuple):
        return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 1 if value is None else 4
