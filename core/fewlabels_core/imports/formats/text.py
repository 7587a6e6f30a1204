"""A file's bytes as text: UTF-8, what its byte order mark names, or the encoding that the user names."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from fewlabels_core.text.encodings import OF_FILES, WITH_NULS, ask_encoding, check_encoding, marked_encoding

_CHUNK, _SHOWN_BYTES, _TELLING_LINES = 2**20, 400, 50
# A cell with a letter that is not ASCII.
_TELLING = re.compile(rb'[^\r\n\t,;"\x80-\xff]{0,24}[\x80-\xff][^\r\n\t,;"]{0,60}')


class Text:
    def __init__(self, stream: IO[bytes], encoding: str | None, keeps_nuls: bool = False) -> None:
        """Reads it once, so that nothing is made of a file that is not text to its end.

        With `keeps_nuls`, a NUL below the file's start is left to the row that it is in.
        """
        if encoding:
            check_encoding(encoding, "encoding")
        self._stream = stream
        stream.seek(0)
        start = stream.read(_SHOWN_BYTES)
        self._encoding = marked_encoding(start) or encoding or "utf-8"
        advice = "Save it as UTF-8 (in Excel: CSV UTF-8), or name its encoding"
        try:
            with self.opened() as text:
                has_nul = any("\0" in chunk for chunk in iter(lambda: text.read(_CHUNK), ""))
            has_nul = has_nul and (not keeps_nuls or b"\0" in start[:8])
        except UnicodeError:
            if not (has_nul := b"\0" in start):
                name = self._encoding.removesuffix("-sig").upper()
                message = f"The file's encoding is not {name}. {advice}, such as cp1252 or shift_jis."
                raise ask_encoding(message, "encoding", self._telling_cells(), OF_FILES) from None
        if has_nul:
            message = f"The file holds NUL bytes: it is not CSV, JSON or XML, or it is UTF-16. {advice}."
            raise ask_encoding(message, "encoding", start, WITH_NULS if b"\0" in start[:8] else {})

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        self._stream.seek(0)
        text = io.TextIOWrapper(self._stream, self._encoding, newline="")
        try:
            yield text
        finally:
            if not self._stream.closed:
                text.detach()

    def _telling_cells(self) -> bytes:
        self._stream.seek(0)
        lines = iter(lambda: self._stream.readline(_CHUNK), b"")
        telling = islice((line for line in lines if not line.isascii()), _TELLING_LINES)
        cells = dict.fromkeys(cell for line in telling for cell in _TELLING.findall(line)[:3])
        return b"\n".join(list(cells)[:4])
