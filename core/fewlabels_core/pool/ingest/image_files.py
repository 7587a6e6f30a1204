"""Images are decoded at the door, and kept in the storage or where they lie."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage
from fewlabels_core.media.decoding import inspect_and_decode
from fewlabels_core.pool.ingest.deep_images import older_deep_images, stretch_arrivals
from fewlabels_core.pool.ingest.records import Candidate, IncomingFile, Outcome
from fewlabels_core.pool.linked.files import add_links
from fewlabels_core.pool.linked.places import FolderGone
from fewlabels_core.pool.missing import gone_among, in_threads, mark_stored
from fewlabels_core.pool.original_locks import keeping_originals
from fewlabels_core.pool.originals import read_stored
from fewlabels_core.pool.renditions import keep_working_copy
from fewlabels_core.pool.stretches import Measured
from fewlabels_core.projects import get_project
from fewlabels_core.projects.framing import Framing
from fewlabels_core.storage import original_key
from fewlabels_core.tables import Image, Project
from fewlabels_core.text.paths import TABLE_ENDINGS, TEXT_ENDINGS

# Below this mean size, decoding is mostly Python and threads only get in each other's way.
_THREADED_BYTES = 50_000


class ImageFiles:
    def __init__(self, backend: Backend, project_id: str) -> None:
        self._backend, self._project_id = backend, project_id
        # Measured before the transaction, for the batch that is being stored.
        self._older: list[Measured] = []

    def read(self, file: IncomingFile, outcome: Outcome) -> Candidate:
        if file.sha256:
            return Candidate(outcome, b"", file.sha256, file.link)
        check_size(file.size, self._backend.settings.max_image_bytes)
        data = file.read()
        return Candidate(outcome, data, self.hash_of(data), file.link, file.may_be_cut)

    def hash_of(self, data: bytes) -> str:
        return hashlib.sha256(data).hexdigest()

    def stored_whole(self, hashes: Collection[str]) -> set[str]:
        found = in_threads(lambda sha256: bool(read_stored(self._backend, sha256)), hashes)
        return {sha256 for sha256, is_whole in zip(hashes, found, strict=True) if is_whole}

    def inspect(self, new: Sequence[Candidate]) -> None:
        with self._backend.read() as session:
            framing = Framing.of(get_project(session, self._project_id).model.framing)
        inspect = partial(_inspect, self._backend, framing)
        if sum(len(candidate.data) for candidate in new) > _THREADED_BYTES * len(new):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(inspect, new))
        else:
            for candidate in new:
                inspect(candidate)

    @contextmanager
    def storing(self, good: Sequence[Candidate], known: Mapping[str, str]) -> Iterator[None]:
        backend = self._backend
        # Known images are checked too: uploading one again repairs a file that is gone or damaged.
        copied = {
            candidate.sha256: candidate.data for candidate in good if candidate.data and not candidate.link
        }
        with keeping_originals(backend, {candidate.sha256 for candidate in good}):
            whole = self.stored_whole(copied)
            unstored = {sha256: data for sha256, data in copied.items() if sha256 not in whole}
            repaired = self._without_a_file(known, unstored) if known else set()
            backend.blobs.require_room(sum(map(len, unstored.values())))
            backend.blobs.put_many({original_key(sha256): data for sha256, data in unstored.items()})
            self._older = older_deep_images(backend, self._project_id, good)
            yield
            mark_stored(backend, {candidate.sha256 for candidate in good if not candidate.link})
        for outcome in (candidate.outcome for candidate in good):
            if outcome.id in repaired:
                outcome.status = "repaired"
                repaired.remove(outcome.id)

    def record(self, session: Session, project: Project, candidates: Sequence[Candidate]) -> None:
        stretch_arrivals(session, project, candidates, self._older)
        if links := [(str(c.outcome.id), c.link) for c in candidates if c.link]:
            add_links(session, project, links)

    def _without_a_file(self, known: Mapping[str, str], unstored: Collection[str]) -> set[str]:
        """The ids of the pool's images that this batch brings a lost file of."""
        with self._backend.read() as session:
            images = session.scalars(select(Image).where(Image.id.in_(known.values()))).all()
        doubtful = [image for image in images if image.sha256 in unstored]
        try:
            lost = {gone.image.id for gone in gone_among(self._backend, doubtful)}
        except FolderGone:
            lost = {image.id for image in doubtful}
        return lost | {image.id for image in images if image.missing}


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BadImage(f"{size:,} bytes is over the limit of {limit:,} (FEWLABELS_MAX_IMAGE_BYTES)")


def _inspect(backend: Backend, framing: Framing, candidate: Candidate) -> None:
    outcome, stretches = candidate.outcome, framing.stretches
    at_least = framing.source_side(framing.input_size)
    try:
        facts, picture = inspect_and_decode(
            candidate.data, backend.settings.max_image_pixels, at_least, stretches
        )
    except BadImage as error:
        outcome.status, outcome.reason = "rejected", str(error)
        if outcome.name.lower().endswith(TABLE_ENDINGS):
            outcome.remark(
                "if it holds labels, import it as a label file; if other facts, as a table of fields"
            )
        elif outcome.name.lower().endswith(TEXT_ENDINGS):
            outcome.remark("this project holds images, and texts need a project of their own")
        return
    if facts.flaw and not candidate.may_be_cut:
        outcome.status, outcome.is_cut = "rejected", True
        return outcome.remark(f"{facts.flaw}; it is taken once it is whole, or has stopped growing")
    candidate.facts = facts
    keep_working_copy(backend, candidate.sha256, picture, (facts.width, facts.height), at_least, stretches)
    if facts.flaw:
        outcome.remark(facts.flaw)
    if facts.has_more_frames:
        outcome.remark("it has several frames; only the first is used")
