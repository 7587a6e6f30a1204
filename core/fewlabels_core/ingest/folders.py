"""Reads a local folder. Only a command can name one; no request can."""

import os
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fewlabels_core.errors import BadImage
from fewlabels_core.ingest.records import IncomingFile
from fewlabels_core.paths import decoded_name, is_ignored


def list_folder(root: Path, leave_out: Path) -> list[str]:
    """The relative path of every file, shuffled, so that the first to arrive are a sample of them all."""
    names: list[str] = []
    # A folder that cannot be listed is passed on like a file, and so is refused by name.
    unreadable: list[OSError] = []
    seen = {leave_out.resolve()}
    for folder, subfolders, files in os.walk(root, onerror=unreadable.append, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = [name for name in sorted(subfolders) if not is_ignored(name)]
        relative = Path(folder).relative_to(root)
        names += [(relative / name).as_posix() for name in files]
    names += [Path(error.filename).relative_to(root).as_posix() for error in unreadable]
    random.shuffle(names)
    return names


def folder_files(root: Path, names: list[str]) -> Iterator[IncomingFile]:
    for name in names:
        try:
            size = (root / name).stat().st_size
        except OSError:
            size = 0  # reading it says why
        yield IncomingFile(decoded_name(os.fsencode(name), "cp1252"), size, partial(_read, root / name))


def _read(path: Path) -> bytes:
    try:
        if path.is_fifo() or path.is_char_device():
            raise BadImage("it is a pipe or a device, not a file")
        return path.read_bytes()
    except OSError as error:
        raise BadImage(f"it cannot be read: {error.strerror}") from error
