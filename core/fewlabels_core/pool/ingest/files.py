"""Checks files and texts one by one, and stores the good ones in durable batches."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import BadImage, FewlabelsError
from fewlabels_core.pool.field_imports import store_uploaded
from fewlabels_core.pool.ingest.folder_labels import label_from_folders
from fewlabels_core.pool.ingest.image_files import ImageFiles
from fewlabels_core.pool.ingest.medium import Medium
from fewlabels_core.pool.ingest.records import Candidate, IncomingFile, IncomingText, Outcome
from fewlabels_core.pool.ingest.refusals import any_listed, note_refusals
from fewlabels_core.pool.ingest.rows import add_rows, ids_by_hash
from fewlabels_core.pool.ingest.text_files import check_text, text_hash
from fewlabels_core.pool.ingest.texts import Texts
from fewlabels_core.projects import get_project
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_core.text.paths import clean_path, is_ignored, text_name, without_controls

Item = TypeVar("Item")
BATCH_FILES, BATCH_TEXTS = 200, 250
BATCH_BYTES = 64 * 2**20
MAX_PATH_LENGTH = 1024


@dataclass(frozen=True)
class Ingest:
    backend: Backend
    project_id: str
    user_id: str | None
    # Given when folder names are to be labels.
    class_folders: ClassFolders | None
    # Opens the transaction that stores a batch; a job passes one that checks its claim.
    transaction: Callable[[], AbstractContextManager[Session]]
    # Given to every image.
    fields: Mapping[str, str] = field(default_factory=dict)
    # For an image from a stream, which goes to the front of the queue.
    stream_score: float | None = None
    # Runs the decoding; a job passes its worker's way of doing that at a low priority.
    gently: Callable[[Callable[[], None]], None] = operator.call
    batch_size: int | None = None
    # What the list of field imports calls it, if it changes the fields of known texts. None changes none.
    origin: str | None = "an upload of texts"

    @cached_property
    def medium(self) -> Medium:
        with self.backend.read() as session:
            is_text = get_project(session, self.project_id).is_text
        if is_text:
            # What comes from a stream has been read as a text already, to predict for it.
            return Texts(self.backend, self.origin, any_name=self.stream_score is not None)
        return ImageFiles(self.backend, self.project_id)

    def batches(self, items: Iterable[IncomingFile | IncomingText]) -> Iterator[list[Outcome]]:
        """One outcome for each, in order. A batch is yielded once it is on disk."""
        outcomes: list[Outcome] = []
        candidates: list[Candidate] = []
        held_bytes, unnamed = 0, Counter[str]()
        broken_off: list[FewlabelsError] = []
        for item in until_error(items, broken_off):
            outcomes.append(Outcome(_name(item, unnamed)))
            if candidate := self._read(item, outcomes[-1]):
                candidates.append(candidate)
                held_bytes += len(candidate.data)
            if len(outcomes) >= (self.batch_size or BATCH_FILES) or held_bytes >= BATCH_BYTES:
                self._store(candidates)
                self._note_refusals(outcomes)
                yield outcomes
                outcomes, candidates, held_bytes = [], [], 0
        if outcomes:
            self._store(candidates)
            self._note_refusals(outcomes)
            yield outcomes
        if broken_off:
            raise broken_off[0]

    def take_known(self, offered: Sequence[tuple[str, str]]) -> list[Outcome | None]:
        """For each (name, hash) pair, what uploading it would come to, or None if its bytes are needed."""
        with self.backend.read() as session:
            known = ids_by_hash(session, self.project_id, (sha256 for _, sha256 in offered))
        whole = self.medium.stored_whole(known)
        outcomes: list[Outcome | None] = []
        taken = []
        for name, sha256 in offered:
            outcome = Outcome(clean_path(name))
            if (is_wanted := _is_wanted(outcome)) and sha256 in whole:
                taken.append(Candidate(outcome, b"", sha256))
            outcomes.append(None if is_wanted and sha256 not in whole else outcome)
        if taken:
            with self.medium.storing(taken, {}):
                self._record(taken)
        self._note_refusals([outcome for outcome in outcomes if outcome])
        return outcomes

    def _note_refusals(self, outcomes: Sequence[Outcome]) -> None:
        reasons = {
            one.name: without_controls(str(one.reason)) for one in outcomes if one.status == "rejected"
        }
        taken = [one.name for one in outcomes if one.id]
        with self.backend.read() as session:
            if not reasons and not any_listed(session, self.project_id, taken):
                return
        with self.transaction() as session:
            note_refusals(session, get_project(session, self.project_id, lock=True).id, reasons, taken)

    def _read(self, item: IncomingFile | IncomingText, outcome: Outcome) -> Candidate | None:
        try:
            if isinstance(item, IncomingText):
                return self._checked(item, outcome)
            return self.medium.read(item, outcome) if _is_wanted(outcome) else None
        except BadImage as error:
            outcome.status, outcome.reason = "rejected", str(error)
            return None

    def _checked(self, given: IncomingText, outcome: Outcome) -> Candidate:
        if len(outcome.name) > MAX_PATH_LENGTH:
            outcome.name = outcome.name[:MAX_PATH_LENGTH]
            raise BadImage(f"its name is longer than {MAX_PATH_LENGTH} characters")
        if given.fault:
            raise BadImage(given.fault)
        text = check_text(given.text, self.backend.settings)
        return Candidate(outcome, text.encode(), text_hash(text), fields=given.fields, place=given.place)

    def _store(self, candidates: list[Candidate]) -> None:
        with self.backend.read() as session:
            known = ids_by_hash(session, self.project_id, (candidate.sha256 for candidate in candidates))
        self.gently(partial(self.medium.inspect, [c for c in candidates if c.sha256 not in known]))
        if good := [candidate for candidate in candidates if candidate.outcome.status != "rejected"]:
            with self.medium.storing(good, known):
                self._record(good)

    def _record(self, candidates: list[Candidate]) -> None:
        with self.transaction() as session:
            project = get_project(session, self.project_id, lock=True)
            in_pool = add_rows(session, project, candidates, self.stream_score)
            self.medium.record(session, project, candidates)
            if self.fields:
                ids = {str(c.outcome.id) for c in candidates}
                added = {str(c.outcome.id) for c in candidates if c.outcome.status == "added"}
                store_uploaded(session, project, self.fields, added, ids - added)
            if self.class_folders:
                label_from_folders(session, project, self.user_id, self.class_folders, in_pool)


def until_error(items: Iterable[Item], errors: list[FewlabelsError]) -> Iterator[Item]:
    """Holds back a damaged archive's error, so that the files before the damage are stored first."""
    try:
        yield from items
    except FewlabelsError as error:
        errors.append(error)


def _name(item: IncomingFile | IncomingText, unnamed: Counter[str]) -> str:
    """A text without one is named by its hash, so that sending it again adds nothing."""
    if isinstance(item, IncomingFile):
        return clean_path(item.name)
    if name := text_name(item.name):
        return name
    unnamed[name := f"text-{text_hash(item.text)[:12]}"] += 1
    return name if unnamed[name] == 1 else f"{name}-{unnamed[name]}"


def _is_wanted(outcome: Outcome) -> bool:
    """By its name. If not, the outcome says why."""
    if is_ignored(outcome.name):
        outcome.status, outcome.reason = "ignored", "a hidden or system file"
    elif len(outcome.name) > MAX_PATH_LENGTH:
        outcome.status, outcome.reason = "rejected", f"its path is longer than {MAX_PATH_LENGTH} characters"
    return outcome.reason is None
