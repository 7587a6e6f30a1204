"""Checks files one by one, and stores the good ones in durable batches."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.blobs import original_key
from fewlabels_core.decoding import BadImage, ImageFacts, inspect_image
from fewlabels_core.errors import InvalidInput
from fewlabels_core.ingest.folder_labels import label_from_folders
from fewlabels_core.ingest.records import IncomingFile, Outcome
from fewlabels_core.jobs.states import ensure_job
from fewlabels_core.paths import clean_path, is_ignored
from fewlabels_core.projects import get_project
from fewlabels_core.reserve import REPORTING
from fewlabels_core.tables import Image, ImagePath, Project, new_id, now

BATCH_FILES = 200
BATCH_BYTES = 64 * 2**20
MAX_PATH_LENGTH = 1024
# Below this mean size, decoding is mostly Python and threads only get in each other's way.
_THREADED_BYTES = 50_000
_keys = random.SystemRandom()


@dataclass
class _Candidate:
    outcome: Outcome
    data: bytes
    sha256: str
    facts: ImageFacts | None = None


@dataclass(frozen=True)
class Ingest:
    backend: Backend
    project_id: str
    user_id: str | None
    labels_from_folders: bool
    # Opens the transaction that stores a batch; a job passes one that checks its claim.
    transaction: Callable[[], AbstractContextManager[Session]]

    def batches(self, files: Iterable[IncomingFile]) -> Iterator[list[Outcome]]:
        """One outcome for each file, in order. A batch is yielded once it is on disk."""
        outcomes: list[Outcome] = []
        candidates: list[_Candidate] = []
        held_bytes = 0
        broken_off: list[InvalidInput] = []
        for file in _until_error(files, broken_off):
            outcomes.append(Outcome(clean_path(file.name)))
            if candidate := self._read(file, outcomes[-1]):
                candidates.append(candidate)
                held_bytes += len(candidate.data)
            if len(outcomes) >= BATCH_FILES or held_bytes >= BATCH_BYTES:
                self._store(candidates)
                yield outcomes
                outcomes, candidates, held_bytes = [], [], 0
        if outcomes:
            self._store(candidates)
            yield outcomes
        if broken_off:
            raise broken_off[0]

    def _read(self, file: IncomingFile, outcome: Outcome) -> _Candidate | None:
        if is_ignored(outcome.name):
            outcome.status, outcome.reason = "ignored", "a hidden or system file"
            return None
        try:
            if len(outcome.name) > MAX_PATH_LENGTH:
                raise BadImage(f"its path is longer than {MAX_PATH_LENGTH} characters")
            check_size(file.size, self.backend.settings.max_image_bytes)
            data = file.read()
        except BadImage as error:
            outcome.status, outcome.reason = "rejected", str(error)
            return None
        return _Candidate(outcome, data, hashlib.sha256(data).hexdigest())

    def _store(self, candidates: list[_Candidate]) -> None:
        with self.backend.read() as session:
            known = _ids_by_hash(session, self.project_id, candidates)
        _inspect_all([c for c in candidates if c.sha256 not in known], self.backend.settings.max_image_pixels)
        good = [candidate for candidate in candidates if candidate.outcome.status != "rejected"]
        if not good:
            return
        # Known images are checked too: uploading one again restores a file that went missing.
        blobs = {original_key(candidate.sha256): candidate.data for candidate in good}
        self.backend.blobs.put_many({k: v for k, v in blobs.items() if not self.backend.blobs.exists(k)})
        with self.transaction() as session:
            project = get_project(session, self.project_id, lock=True)
            _add_rows(session, project, good)
            if self.labels_from_folders:
                label_from_folders(session, project, self.user_id, [candidate.outcome for candidate in good])


def _until_error(files: Iterable[IncomingFile], errors: list[InvalidInput]) -> Iterator[IncomingFile]:
    """Holds back a damaged archive's error, so that the files before the damage are stored first."""
    try:
        yield from files
    except InvalidInput as error:
        errors.append(error)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadImage(f"{size:,} bytes is over the limit of {limit:,} (FEWLABELS_MAX_IMAGE_BYTES)")


def _inspect_all(candidates: list[_Candidate], max_pixels: int) -> None:
    inspect = partial(_inspect, max_pixels=max_pixels)
    if sum(len(candidate.data) for candidate in candidates) > _THREADED_BYTES * len(candidates):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(inspect, candidates))
    else:
        for candidate in candidates:
            inspect(candidate)


def _inspect(candidate: _Candidate, max_pixels: int) -> None:
    try:
        candidate.facts = inspect_image(candidate.data, max_pixels)
    except BadImage as error:
        candidate.outcome.status, candidate.outcome.reason = "rejected", str(error)


def _ids_by_hash(session: Session, project_id: str, candidates: list[_Candidate]) -> dict[str, str]:
    hashes = {candidate.sha256 for candidate in candidates}
    query = select(Image.sha256, Image.id).where(Image.project_id == project_id, Image.sha256.in_(hashes))
    return dict(session.execute(query).all())


def _add_rows(session: Session, project: Project, candidates: list[_Candidate]) -> None:
    # Looked up again under the lock: another upload may have brought the same bytes meanwhile.
    ids = _ids_by_hash(session, project.id, candidates)
    stored = select(ImagePath.image_id, ImagePath.path).where(ImagePath.image_id.in_(ids.values()))
    known_paths = {(image_id, path) for image_id, path in session.execute(stored)}
    images: list[dict[str, Any]] = []
    paths = set()
    for candidate in candidates:
        outcome = candidate.outcome
        if candidate.sha256 in ids:
            outcome.status = "duplicate"
        else:
            assert candidate.facts
            ids[candidate.sha256] = new_id()
            images.append(
                asdict(candidate.facts)
                | {
                    "id": ids[candidate.sha256],
                    "project_id": project.id,
                    "number": project.image_count + len(images),
                    "sha256": candidate.sha256,
                    "name": outcome.name,
                    "byte_size": len(candidate.data),
                    "random_key": _keys.random(),
                    "created_at": now(),
                }
            )
        outcome.id = ids[candidate.sha256]
        paths.add((outcome.id, outcome.name))
    if images:
        session.execute(insert(Image), images)
        project.image_count += len(images)
        project.reporting_count += sum(image["random_key"] < REPORTING[1] for image in images)
        ensure_job(session, "embed", project.id)
    removed = select(Image.id).where(Image.id.in_(ids.values()), Image.state == "removed")
    gone = set(session.scalars(removed)) if project.removed_count else set()
    for candidate in candidates:
        if candidate.outcome.id in gone:
            candidate.outcome.reason = "it was removed from the pool; restore it in the gallery"
    if new_paths := paths - known_paths:
        session.execute(insert(ImagePath), [{"image_id": i, "path": path} for i, path in new_paths])
