"""Files in an S3 bucket, with local copies of those that must be opened by path."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from obstore import store
from obstore.exceptions import BaseError

from fewlabels_core.blobs.folder import sync
from fewlabels_core.blobs.store import BlobStore, Stored
from fewlabels_core.errors import StorageUnavailable
from fewlabels_core.settings import Settings
from fewlabels_core.space import trim

# A copy this fresh may be about to be opened.
_IN_USE_SECONDS = 60


class S3Store(BlobStore):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.data_dir / "blobs" / "partial")
        assert settings.s3_url and settings.s3_access_key and settings.s3_secret_key
        self._url, self._room = settings.s3_url, settings.s3_cache_bytes
        self._copies = settings.data_dir / "s3-cache"
        self._copies.mkdir(exist_ok=True)
        bucket, _, prefix = self._url.removeprefix("s3://").partition("/")
        config: store.S3Config = {
            "region": settings.s3_region,
            "access_key_id": settings.s3_access_key,
            "secret_access_key": settings.s3_secret_key.get_secret_value(),
        }
        if settings.s3_endpoint:
            config["endpoint"] = settings.s3_endpoint.rstrip("/")
        self._bucket = store.S3Store(
            bucket,
            prefix=prefix.strip("/") or None,
            config=config,
            # The timeout covers a whole download, and an archive can be large.
            client_options={"allow_http": True, "timeout": timedelta(minutes=30)},
            retry_config={"max_retries": 6, "retry_timeout": timedelta(seconds=20)},
        )

    def __str__(self) -> str:
        return self._url

    def path(self, key: str) -> Path:
        try:
            with self._asking():
                facts = self._bucket.head(key)
            # A checkpoint is written again under its key, so a copy is named after the version too.
            version = f"{self._url}/{key} {facts['e_tag']} {facts['last_modified']}"
            copy = self._copies / hashlib.sha256(version.encode()).hexdigest()
            try:
                os.utime(copy)
            except FileNotFoundError:
                trim(self._copies, self._room - facts["size"], _IN_USE_SECONDS)
                with self.staging([key]) as staged:
                    self.copy_out(key, staged[key])
                    sync(staged[key])
                    staged[key].replace(copy)
        except FileNotFoundError:
            return self._copies / "absent"
        return copy

    def read(self, key: str) -> bytes:
        with self._asking():
            return bytes(self._bucket.get(key).bytes())

    def copy_out(self, key: str, target: Path) -> None:
        with self._asking(), target.open("wb") as file:
            file.writelines(self._bucket.get(key).stream())

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._asking():
            self._bucket.head(key)
            return True
        return False

    def free_bytes(self) -> None:
        return None

    def missing(self, keys: Iterable[str]) -> list[str]:
        keys = list(keys)
        found = self._threads.map(self.exists, keys)
        return [key for key, exists in zip(keys, found, strict=True) if not exists]

    def put_many(self, blobs: Mapping[str, bytes]) -> None:
        list(self._threads.map(self._put, blobs, blobs.values()))

    def put_files(self, files: Mapping[str, Path]) -> None:
        list(self._threads.map(self._put, files, files.values()))

    def delete(self, key: str) -> None:
        self.delete_files([key, *(stored.key for stored in self.listing(key))])

    def delete_files(self, keys: Iterable[str]) -> None:
        if keys := list(keys):
            with self._asking():
                self._bucket.delete(keys)

    def listing(self, folder: str) -> Iterator[Stored]:
        with self._asking():
            for page in self._bucket.list(folder, chunk_size=1000):
                for facts in page:
                    yield Stored(facts["path"], facts["size"], facts["last_modified"].timestamp())

    def _put(self, key: str, content: bytes | Path) -> None:
        try:
            with self._asking():
                self._bucket.put(key, content)
        except FileNotFoundError as error:
            raise StorageUnavailable(f"The bucket of {self._url} does not exist.") from error

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            cause = str(error).partition("\n")[0]
            raise StorageUnavailable(f"The file storage {self._url} failed: {cause}") from error
