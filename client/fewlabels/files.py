"""Finding the files under a path, and reading them in batches that suit one request."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

BATCH_FILES = 200
BATCH_BYTES = 50 * 2**20


def files_in(path: Path) -> Iterator[tuple[str, Path]]:
    """Names are relative to the folder given, as they are for `fewlabels up`."""
    if not path.is_dir():
        yield path.name, path
        return
    seen = set()
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unreadable.append, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            yield Path(folder, name).relative_to(path).as_posix(), Path(folder, name)
    for error in unreadable:
        yield Path(error.filename).relative_to(path).as_posix(), Path(error.filename)


def batches(
    files: Iterable[tuple[str, Path]], refuse: Callable[[str, str], None], most: int = BATCH_FILES
) -> Iterator[list[tuple[str, bytes]]]:
    batch: list[tuple[str, bytes]] = []
    size = 0
    for raw_name, path in files:
        name = raw_name.encode("utf-8", "replace").decode()
        try:
            if path.is_fifo() or path.is_char_device():
                raise OSError(0, "it is a pipe or a device")
            batch.append((name, path.read_bytes()))
        except OSError as error:
            refuse(name, f"it cannot be read: {error.strerror}")
            continue
        size += len(batch[-1][1])
        if len(batch) >= most or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
