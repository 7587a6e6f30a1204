"""A project's answers as arrays by image number, so that any filter of a million images takes milliseconds.

They are kept in memory, and brought up to date from the log by each request.
"""

import threading
from dataclasses import dataclass
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import MachineLabels, labels_granted_by, readable_certificates
from fewlabels_core.storage.arrays import padded
from fewlabels_core.tables import Image, Label, LabelEvent, Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_server.gallery.paths import Paths
from fewlabels_server.gallery.schemas import Standing

# An image's standing: who gave it its class, or why it has none.
STANDINGS: tuple[Standing, ...] = get_args(Standing)
OPEN, PERSON, IMPORT, MODEL, NONE, SKIPPED, REMOVED, PARTIAL = range(len(STANDINGS))
_STANDING_OF_KIND = {"none": NONE, "skip": SKIPPED, "partial": PARTIAL}
_PROJECTS_IN_MEMORY = 4


@dataclass(frozen=True)
class Answers:
    """Never changed once made."""

    standing: NDArray[np.int8]
    # A code of the machine labels' book, or NOTHING. Machine labels count.
    classes: NDArray[np.int32]
    # An index into `user_ids`, or NOTHING.
    users: NDArray[np.int32]
    user_ids: list[str]
    # The event that decided, and whether it came from the review of suspect labels.
    events: NDArray[np.int32]
    reviewed: NDArray[np.bool_]
    # Whether a blind answer stands, whether the label came from an import, and from that or the gallery.
    blind: NDArray[np.bool_]
    is_imported: NDArray[np.bool_]
    in_bulk: NDArray[np.bool_]
    machine: MachineLabels


class PoolIndex:
    def __init__(self) -> None:
        self.paths = Paths()
        self._lock = threading.Lock()
        self._answers: Answers | None = None
        self._layout: object = None
        self._revision = 0

    def answers(self, backend: Backend, session: Session, project: Project) -> Answers:
        """At least as new as the session's view, and exactly as long as its pool."""
        granting = readable_certificates(backend, session, project)
        heirs = {named.id: named.merged_into_id for named in project.all_classes if named.retired}
        layout = (
            project.pool.removal_revision,
            project.labels.task,
            heirs,
            [each.granted_id for each in granting],
        )
        with self._lock:
            old = self._answers if layout == self._layout else None
            is_current = self._revision >= project.labels.label_revision
            if old and len(old.standing) == project.pool.image_count and is_current:
                return old
            start = old or _unanswered(labels_granted_by(backend.blobs, project, granting))
            self._answers = _read(session, project, start, self._revision if old else 0)
            self._layout, self._revision = layout, project.labels.label_revision
            return self._answers


def _unanswered(machine: MachineLabels) -> Answers:
    standing = np.where(machine.classes == NOTHING, OPEN, MODEL).astype(np.int8)
    zeros = np.zeros(len(standing), np.int32)
    no = zeros > 0
    return Answers(standing, machine.classes, zeros + NOTHING, [], zeros, no, no, no, no, machine)


def _read(session: Session, project: Project, old: Answers, since: int) -> Answers:
    size = project.pool.image_count
    machine = MachineLabels(
        padded(old.machine.classes, size, NOTHING),
        padded(old.machine.confidence, size, 0),
        padded(old.machine.certificates, size, NOTHING),
        old.machine.certificate_ids,
        old.machine.book,
    )
    standing, classes = padded(old.standing, size, OPEN).copy(), padded(old.classes, size, NOTHING).copy()
    users, events = padded(old.users, size, NOTHING).copy(), padded(old.events, size, 0).copy()
    reviewed, user_codes = padded(old.reviewed, size, 0).copy(), {u: n for n, u in enumerate(old.user_ids)}
    blind, in_bulk = padded(old.blind, size, 0).copy(), padded(old.in_bulk, size, 0).copy()
    is_imported = padded(old.is_imported, size, 0).copy()
    taxonomy, book = Taxonomy.of(project), machine.book

    touched = select(LabelEvent.image_id).where(
        LabelEvent.project_id == project.id, LabelEvent.number > since
    )
    decided = (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number)
    for number, state, kind, named, multi_hot, source, event, user_id, picked_by, is_blind in session.execute(
        select(Image.number, Image.state, Label.kind, Label.class_id, Label.multi_hot, Label.source)
        .add_columns(Label.event_number, LabelEvent.user_id, LabelEvent.picked_by, Image.answered_blind)
        .outerjoin(Label, Label.image_id == Image.id)
        .outerjoin(LabelEvent, decided)
        .where(Image.id.in_(touched))
    ):
        if state == "removed":
            continue
        if kind is None:
            classes[number] = machine.classes[number]
            standing[number] = OPEN if classes[number] == NOTHING else MODEL
        elif kind == "partial" and machine.classes[number] != NOTHING:
            said = book.said(taxonomy, machine.classes[number]).overlaid(LabelSet.parse(multi_hot))
            classes[number], standing[number] = book.code(said), MODEL
        else:
            classes[number] = book.stored(taxonomy, named, multi_hot)
            standing[number] = _STANDING_OF_KIND.get(kind) or STANDINGS.index(source)
        users[number] = user_codes.setdefault(user_id, len(user_codes)) if user_id else NOTHING
        events[number], reviewed[number] = event or 0, picked_by == "review"
        blind[number], is_imported[number] = is_blind, source == "import"
        in_bulk[number] = source == "import" or picked_by == "gallery"
    if not since:
        removed = list(
            session.scalars(select(Image.number).filter_by(project_id=project.id, state="removed"))
        )
        standing[removed], classes[removed] = REMOVED, NOTHING
    return Answers(
        standing, classes, users, list(user_codes), events, reviewed, blind, is_imported, in_bulk, machine
    )


_indexes: WeakKeyDictionary[Backend, dict[str, PoolIndex]] = WeakKeyDictionary()
_choosing = threading.Lock()


def index_of(backend: Backend, project_id: str) -> PoolIndex:
    with _choosing:
        recent = _indexes.setdefault(backend, {})
        index = recent[project_id] = recent.pop(project_id) if project_id in recent else PoolIndex()
        if len(recent) > _PROJECTS_IN_MEMORY:
            del recent[next(iter(recent))]
        return index
