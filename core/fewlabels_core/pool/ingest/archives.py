"""Reads zip and tar archives member by member. Nothing is unpacked under its own name."""

import copy
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from inflate64 import Inflater

from fewlabels_core.errors import BadImage, InvalidInput, TooLarge
from fewlabels_core.pool.ingest.archive_names import tar_name, zip_name
from fewlabels_core.pool.ingest.records import IncomingFile
from fewlabels_core.text.encodings import check_encoding

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
_ENCRYPTED_FLAG = 0x1
_DEFLATE64 = 9
# Deflate64 can unfold 30,000 times, and the inflater takes no limit.
_DEFLATE64_STEP = 2**10
# Long names and attributes are members of their own, which `tarfile` reads whole.
_TAR_HEADERS = (b"L", b"K", b"x", b"X", b"g")
_MAX_TAR_HEADER_BYTES = 16 * 2**20
_FIRST_NAMES, _FIRST_BYTES = 2000, 32 * 2**20


class _BoundedMember(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.type in _TAR_HEADERS and self.size > _MAX_TAR_HEADER_BYTES:
            raise tarfile.ReadError(f"a header claims {self.size:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def check_archive(stream: IO[bytes], max_unpacked_bytes: int, name_encoding: str | None) -> None:
    """Refuses at once what can be known without unpacking."""
    if name_encoding:
        check_encoding(name_encoding, "name_encoding")
    if _is_tar(stream):
        # It has no index, so only its first names can be had at once. The import names any damage.
        with suppress(*_DAMAGE), _open_tar(stream) as tar:
            for member in islice(tar, _FIRST_NAMES):
                tar_name(member, name_encoding)
                if tar.offset > _FIRST_BYTES:
                    break
    else:
        with _open_zip(stream) as archive:
            _check_unpacked(sum(member.file_size for member in archive.infolist()), max_unpacked_bytes)
            for zipped in archive.infolist():
                zip_name(zipped, name_encoding)


class Archive:
    """An archive's files, and how far through it the reader is."""

    def __init__(self, path: Path, max_unpacked_bytes: int, name_encoding: str | None = None) -> None:
        self._path, self._limit, self._encoding = path, max_unpacked_bytes, name_encoding
        self.fraction_read = 0.0

    def __iter__(self) -> Iterator[IncomingFile]:
        size, unpacked = self._path.stat().st_size, 0
        with self._path.open("rb") as stream:
            members = _tar_members if _is_tar(stream) else _zip_members
            try:
                for file in members(stream, self._encoding):
                    _check_unpacked(unpacked := unpacked + file.size, self._limit)
                    yield file
                    self.fraction_read = stream.tell() / size
            except _DAMAGE as error:
                raise InvalidInput(
                    f"The archive is damaged or cut short ({error}). The files before that point are in."
                ) from error


def _check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The archive unpacks to more than {limit:,} bytes (FEWLABELS_MAX_UNPACKED_BYTES).")


def _is_tar(stream: IO[bytes]) -> bool:
    """Asked first, because a tar that ends with a zip file would pass for a zip."""
    try:
        with _open_tar(stream):
            return True
    except _DAMAGE:
        return False


def _open_tar(stream: IO[bytes]) -> tarfile.TarFile:
    stream.seek(0)
    return tarfile.open(fileobj=stream, mode="r:*", encoding="utf-8", tarinfo=_BoundedMember)


def _open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except (*_DAMAGE, NotImplementedError):
        raise InvalidInput(
            "The file is not a zip or tar archive (plain, gzip, bzip2 or xz), or it is cut short."
        ) from None


def _zip_members(stream: IO[bytes], encoding: str | None) -> Iterator[IncomingFile]:
    with _open_zip(stream) as archive:
        for member in archive.infolist():
            if not (name := zip_name(member, encoding)).endswith(("/", "\\")):
                yield IncomingFile(name, member.file_size, partial(_read_zip, archive, member))


def _read_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise BadImage("it is protected by a password")
    try:
        if member.compress_type == _DEFLATE64:
            return _read_deflate64(archive, member)
        with archive.open(member) as file:
            return file.read(member.file_size)
    except (*_DAMAGE, NotImplementedError) as error:
        raise BadImage(f"it cannot be unpacked: {error}") from error


def _read_deflate64(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Windows Explorer uses it for large folders. `zipfile` lacks it, but hands over the packed bytes."""
    packed, inflater, data = copy.copy(member), Inflater(), bytearray()
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC
    # One buffer throughout: the inflater never lets go of one that it was given.
    step = bytearray(_DEFLATE64_STEP)
    with archive.open(packed) as file:
        while len(data) <= member.file_size and not inflater.eof and (read := file.read(len(step))):
            step[:] = read.ljust(len(step), b"\0")
            data += inflater.inflate(step)
    if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile("its size or its CRC-32 is wrong")
    return bytes(data)


def _tar_members(stream: IO[bytes], encoding: str | None) -> Iterator[IncomingFile]:
    with _open_tar(stream) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it holds every header read
            if not member.isdir():
                yield IncomingFile(
                    tar_name(member, encoding), member.size, partial(_read_tar, archive, member)
                )
        # `tarfile` takes a file that stops between members, or a damaged header, for the end.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("its end mark is missing")


def _read_tar(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    try:
        file = archive.extractfile(member) if member.isfile() else None
        if file is None:
            raise BadImage("it is a link or a device, not a file")
        return file.read()
    except _DAMAGE as error:
        raise BadImage(f"it cannot be unpacked: {error}") from error
