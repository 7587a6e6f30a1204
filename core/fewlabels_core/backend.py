"""The database, files and broker of one installation, as one handle."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy.orm import Session

from fewlabels_core.blobs import BlobStore
from fewlabels_core.database import Database
from fewlabels_core.jobs.doorbell import Doorbell, jobs_to_ring
from fewlabels_core.settings import Settings


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.blobs = BlobStore(settings.data_dir / "blobs")
        self.database = Database(settings.data_dir / "fewlabels.db")
        self._doorbell = Doorbell(settings)

    def read(self) -> AbstractContextManager[Session]:
        return self.database.read()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Session]:
        """A transaction. Workers are rung for the jobs that it queued, once it has committed."""
        with self.database.write(durable=durable) as session:
            yield session
        for job_id, queue in jobs_to_ring(session).items():
            self._doorbell.ring(job_id, queue)

    def close(self) -> None:
        self._doorbell.close()
        self.database.close()
