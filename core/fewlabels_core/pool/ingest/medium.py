"""What an ingest leaves to the medium of its project."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from sqlalchemy.orm import Session

from fewlabels_core.pool.ingest.records import Candidate, IncomingFile, Outcome
from fewlabels_core.tables import Project


class Medium(Protocol):
    """One serves one ingest, a batch at a time."""

    def read(self, file: IncomingFile, outcome: Outcome) -> Candidate:
        """Raises BadImage with the cause."""

    def hash_of(self, data: bytes) -> str | None:
        """Of the item that a file with these bytes would be."""

    def stored_whole(self, hashes: Collection[str]) -> set[str]:
        """Those of these items of the pool whose bytes need not be sent again."""

    def inspect(self, new: Sequence[Candidate]) -> None:
        """Gives each its facts, or rejects its outcome."""

    def storing(self, good: Sequence[Candidate], known: Mapping[str, str]) -> AbstractContextManager[None]:
        """Around the transaction that gives them rows. `known` has the pool's ids, by hash."""

    def record(self, session: Session, project: Project, candidates: Sequence[Candidate]) -> None:
        """Writes the medium's own rows, once the items have theirs."""
