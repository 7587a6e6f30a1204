"""Writes a zip while it is being downloaded."""

import io
import time
import zipfile
from collections.abc import Iterable, Iterator

_SEND_BYTES = 2**18


class _Window(io.BytesIO):
    """The part of a file that has not been sent yet.

    `zipfile` goes back to fill in a member's size. Where it cannot, some readers refuse what it writes.
    """

    _sent = 0

    def tell(self) -> int:
        return self._sent + super().tell()

    def seek(self, position: int, whence: int = 0) -> int:
        return self._sent + super().seek(position - self._sent, whence)

    def held(self) -> int:
        return super().tell()

    def take(self) -> bytes:
        data = self.getvalue()
        self._sent += len(data)
        super().seek(0)
        self.truncate()
        return data


def zip_chunks(members: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """If `members` raises, the zip's directory is never sent, so nothing takes the file for a whole one."""
    window, stamp = _Window(), time.localtime()[:6]
    with zipfile.ZipFile(window, "w") as archive:
        for name, data in members:
            member = zipfile.ZipInfo(name, stamp)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data)
            if window.held() >= _SEND_BYTES:
                yield window.take()
    yield window.take()
