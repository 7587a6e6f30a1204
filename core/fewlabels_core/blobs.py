"""Files by key. A key holds a whole file or none, and is on disk before any row names it."""

import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

_ABANDONED_SECONDS = 24 * 3600


def original_key(sha256: str) -> str:
    return f"images/{sha256[:2]}/{sha256}"


def job_folder(job_id: str) -> str:
    """Where a job's input, checkpoint or output lies, until a day after the job's last write."""
    return f"inputs/{job_id}"


class BlobStore:
    def __init__(self, root: Path) -> None:
        self._root = root
        # For files that are still being written. `tidy` clears it.
        self.scratch = root / "partial"
        self.scratch.mkdir(parents=True, exist_ok=True)
        # Syncs that wait together share one journal commit.
        self._syncers = ThreadPoolExecutor(16, thread_name_prefix="sync")

    def path(self, key: str) -> Path:
        return self._root / key

    def read(self, key: str) -> bytes:
        return self.path(key).read_bytes()

    def exists(self, key: str) -> bool:
        return self.path(key).exists()

    def put_many(self, blobs: Mapping[str, bytes]) -> None:
        with self._staging(blobs) as staged:
            for key, data in blobs.items():
                staged[key].write_bytes(data)

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """A path to fill; the file appears under `key` when the block ends."""
        with self._staging([key]) as staged:
            yield staged[key]

    def delete(self, key: str) -> None:
        """Remove a file, or everything under a folder's key."""
        path = self.path(key)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def old_names(self, folder: str) -> list[str]:
        """What has lain in a folder for so long that no writer can still be at work on it."""
        names = []
        for path in self.path(folder).glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    names.append(path.name)
        return names

    @contextmanager
    def _staging(self, keys: Iterable[str]) -> Iterator[dict[str, Path]]:
        staged = {key: self.scratch / secrets.token_hex(12) for key in keys}
        try:
            yield staged
            self._sync_all(staged.values())
            parents = {key.rpartition("/")[0] for key in staged}
            folders = {folder for parent in parents for folder in (Path(parent), *Path(parent).parents)}
            for parent in parents:
                self.path(parent).mkdir(parents=True, exist_ok=True)
            for key, path in staged.items():
                path.replace(self.path(key))
            self._sync_all(self._root / folder for folder in folders)
        except BaseException:
            for path in staged.values():
                path.unlink(missing_ok=True)
            raise

    def _sync_all(self, paths: Iterable[Path]) -> None:
        list(self._syncers.map(_sync, paths))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
