"""Finding the files under some paths, and reading them in batches that suit one request."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from fewlabels.transport import OnBytes

BATCH_FILES = 200
BATCH_BYTES = 50 * 2**20
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson", ".parquet")
EXPORTED_MODEL_FILES = ("model.onnx", "model.safetensors", "README.md")
# Each with its name.
Files = list[tuple[str, bytes]]
# Takes a file's name and why it was left out.
Refuse = Callable[[str, str], None]


def named_files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """One folder's files are named from within it. Several folders keep the names that tell them apart."""
    places = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    folders = [place for place in places if place.is_dir()]
    loose = [place for place in places if not place.is_dir()]
    shared = os.path.commonpath(folders) if folders else ""
    for folder in folders:
        yield from ((_text(file.relative_to(shared)), file) for file in _walk(folder))
    shared = os.path.commonpath([file.parent for file in loose]) if loose else ""
    yield from ((_text(file.relative_to(shared)), file) for file in loose)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and path.is_file()


def _text(path: Path) -> str:
    return bytes(path).decode(errors="replace")


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names))
    yield from (Path(error.filename) for error in unreadable)


def over_the_limit(size: int, limit: int, variable: str) -> str:
    return f"{size:,} bytes is over the limit of {limit:,} ({variable})"


def batches(
    files: Iterable[tuple[str, Path]],
    refuse: Refuse,
    most: int = BATCH_FILES,
    most_bytes: int = BATCH_BYTES,
    max_image_bytes: int | None = None,
) -> Iterator[Files]:
    return in_batches(_read(files, refuse, max_image_bytes), most, most_bytes)


def _read(
    files: Iterable[tuple[str, Path]], refuse: Refuse, max_image_bytes: int | None
) -> Iterator[tuple[str, bytes]]:
    for name, path in files:
        if "\ufffd" in name and "\ufffd".encode() not in bytes(path):
            refuse(name, "the encoding of its name is not UTF-8; rename it, for example with convmv")
            continue
        try:
            if path.is_fifo() or path.is_char_device():
                raise OSError(0, "it is a pipe or a device")
            if max_image_bytes and (own := path.stat().st_size) > max_image_bytes:
                refuse(name, over_the_limit(own, max_image_bytes, "FEWLABELS_MAX_IMAGE_BYTES"))
                continue
            data = path.read_bytes()
        except OSError as error:
            refuse(name, f"it cannot be read: {error.strerror}")
            continue
        yield name, data


def in_batches(
    files: Iterable[tuple[str, bytes]], most: int = BATCH_FILES, most_bytes: int = BATCH_BYTES
) -> Iterator[Files]:
    batch: Files = []
    size = 0
    for name, data in files:
        if batch and (len(batch) >= most or size + len(data) > most_bytes):
            yield batch
            batch, size = [], 0
        batch.append((name, data))
        size += len(data)
    if batch:
        yield batch


class WatchedFile(io.FileIO):
    """Says how much of it has been read."""

    def __init__(self, path: Path, on_progress: OnBytes | None) -> None:
        super().__init__(path)
        self._on_progress, self._size = on_progress, path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self._on_progress:
            self._on_progress(self.tell(), self._size)
        return data
