"""Reads zip and tar archives member by member. Nothing is unpacked under its own name."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from fewlabels_core.decoding import BadImage
from fewlabels_core.errors import InvalidInput
from fewlabels_core.ingest.records import IncomingFile

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


def archive_kind(stream: IO[bytes]) -> str:
    # A tar is tried first: one that ends with a zip file would pass for a zip.
    for kind, recognise in (("tar", tarfile.is_tarfile), ("zip", zipfile.is_zipfile)):
        stream.seek(0)
        try:
            if recognise(stream):
                return kind
        except _DAMAGE:
            continue
    raise InvalidInput("The file is not a zip or tar archive, or it is cut short.")


class Archive:
    """An archive's files, and how far through it the reader is."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.fraction_read = 0.0

    def __iter__(self) -> Iterator[IncomingFile]:
        size = self._path.stat().st_size
        with self._path.open("rb") as stream:
            members = _tar_members if archive_kind(stream) == "tar" else _zip_members
            stream.seek(0)
            try:
                for file in members(stream):
                    yield file
                    self.fraction_read = stream.tell() / size
            except _DAMAGE as error:
                raise InvalidInput(
                    f"The archive is damaged or cut short ({error}). The images before that point are in."
                ) from error


def _zip_members(stream: IO[bytes]) -> Iterator[IncomingFile]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                yield IncomingFile(_zip_name(member), member.file_size, partial(_read_zip, archive, member))


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and many other tools write UTF-8 names without saying so."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _read_zip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise BadImage("it is protected by a password")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except (*_DAMAGE, NotImplementedError) as error:
        raise BadImage(f"it cannot be unpacked: {error}") from error


def _tar_members(stream: IO[bytes]) -> Iterator[IncomingFile]:
    with tarfile.open(fileobj=stream, mode="r:*", encoding="utf-8") as archive:
        for member in archive:
            if not member.isdir():
                yield IncomingFile(member.name, member.size, partial(_read_tar, archive, member))


def _read_tar(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    try:
        file = archive.extractfile(member) if member.isfile() else None
        if file is None:
            raise BadImage("it is a link or a device, not a file")
        return file.read()
    except _DAMAGE as error:
        raise BadImage(f"it cannot be unpacked: {error}") from error
