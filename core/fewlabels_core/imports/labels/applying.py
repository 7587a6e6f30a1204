"""Writes an import's answers to the log, and retracts them, in transactions too short to hold up labeling."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.classes.paths import arrange
from fewlabels_core.classes.retiring import delete_class
from fewlabels_core.database.prepared import Prepared, among
from fewlabels_core.errors import Conflict, existing
from fewlabels_core.imports.labels.plan import Claim, Plan
from fewlabels_core.imports.labels.planning import CHUNK, chunks, task_of
from fewlabels_core.labels.answers import Answer
from fewlabels_core.labels.log import Batch, append_answers
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, LabelBatch, LabelEvent, LabelImport, Project, now
from fewlabels_core.taxonomy import Taxonomy, read_taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, mask_of

# SQLite's writers do not queue; other processes find the lock only if it is free for a moment.
_PAUSE_SECONDS = 0.004
_NEIGHBOURS = 4000
_KEYS = Prepared(select(Image.id, Image.random_key).where(among(Image.id, "images")))


def apply_import(
    backend: Backend, project_id: str, user_id: str, name: str, plan: Plan, overwrite: bool
) -> str:
    """Returns the import's id. The plan ends up with the claims that were written."""
    with backend.write() as session:
        project = get_project(session, project_id, lock=True)
        earlier = {named.id for named in project.classes}
        task = task_of(plan, _with_the_classes(session, project, plan))
        added = [named.id for named in project.classes if named.id not in earlier]
        record = LabelImport(
            project_id=project_id,
            user_id=user_id,
            name=name,
            after_event=project.labels.label_revision,
            class_ids=added,
        )
        session.add(record)
    planned, plan.claims = plan.claims, []
    for chunk in _near_each_other(backend, planned):
        with backend.write(project_id) as session:
            record = _import(session, record.id)
            if record.undone_at:
                raise Conflict("The import was undone while it ran.")
            # Someone may have answered since the plan was made.
            wanted = task.still_wanted(session, chunk, overwrite)
            answers = list(map(task.answer, wanted))
            record.label_count += sum(answer.kind != "skip" for answer in answers)
            append_answers(session, Batch(project_id, user_id, "import", import_id=record.id), answers)
        plan.claims += wanted
        time.sleep(_PAUSE_SECONDS)
    return record.id


def _with_the_classes(session: Session, project: Project, plan: Plan) -> Taxonomy:
    """Adds those that the plan lacks. Raises Conflict if the others are no longer as it found them."""
    needed = [*plan.new_classes, *plan.parents, *plan.parents.values()]
    _require({named.name for named in project.classes}.union(plan.new_classes), needed)
    arrange(session, project, {name: plan.parents.get(name) for name in needed})
    session.flush()
    taxonomy = read_taxonomy(session, project.id)
    _require({named.name for named in project.classes}, (n for c in plan.claims for n in c.entry.names))
    planned, found = ([(row.name, row.retired) for row in each.rows] for each in (plan.taxonomy, taxonomy))
    # Several labels go by the classes' positions.
    has_moved = plan.taxonomy.is_multi_label and found[: len(planned)] != planned
    if has_moved or taxonomy.is_multi_label != plan.taxonomy.is_multi_label:
        raise Conflict("The classes or the task were changed just now. Nothing was imported; try again.")
    return taxonomy


def _require(names: set[str], needed: Iterable[str]) -> None:
    if lost := set(needed) - names:
        raise Conflict(f"The class {min(lost)!r} was changed just now. Nothing was imported; try again.")


def _near_each_other(backend: Backend, claims: list[Claim]) -> Iterator[list[Claim]]:
    """Chunks that write few pages: some indexes go by an image's id, and some by its random key."""
    by_id = sorted(claims, key=lambda claim: claim.image_id)
    for start in range(0, len(by_id), _NEIGHBOURS):
        some = by_id[start : start + _NEIGHBOURS]
        with backend.read() as session:
            keys = dict(_KEYS.run(session, images=[claim.image_id for claim in some]))
        for chunk in chunks(sorted(some, key=lambda claim: keys[claim.image_id])):
            yield sorted(chunk, key=lambda claim: claim.entry.row)


def undo_import(backend: Backend, import_id: str, user_id: str) -> LabelImport:
    """Each image gets back the label it would have without the import. Doing it twice changes nothing."""
    with backend.read() as session:
        project_id, last = _import(session, import_id).project_id, 0
    while True:
        # The search may read much of the log, so it holds no lock. It looks again before the end.
        with backend.read() as session:
            events = _events_after(session, _import(session, import_id), last)
        with backend.write(project_id) as session:
            if (record := _import(session, import_id)).undone_at:
                return record
            if not (events := events or _events_after(session, record, last)):
                record.undone_at = now()
                _drop_unused_classes(backend, session, record)
                return record
            answers = [Answer(image_id, "retract", event=number) for number, image_id in events]
            append_answers(session, Batch(project_id, user_id, "import"), answers)
            last = events[-1][0]
        time.sleep(_PAUSE_SECONDS)


def _events_after(session: Session, record: LabelImport, last: int) -> Sequence[tuple[int, str]]:
    own = select(LabelEvent.number, LabelEvent.image_id).join(LabelBatch)
    own = own.where(LabelEvent.project_id == record.project_id, LabelBatch.import_id == record.id)
    later = own.where(LabelEvent.number > max(last, record.after_event))
    return session.execute(later.order_by(LabelEvent.number).limit(CHUNK)).all()


def _import(session: Session, import_id: str) -> LabelImport:
    return existing(session.get(LabelImport, import_id), "import", import_id)


def _drop_unused_classes(backend: Backend, session: Session, record: LabelImport) -> None:
    if not record.class_ids:
        return
    project = get_project(session, record.project_id, lock=True)
    taxonomy, used = Taxonomy.of(project), 0
    later = select(LabelEvent.class_id, LabelEvent.multi_hot).join(LabelBatch).distinct()
    later = later.where(LabelEvent.project_id == project.id, LabelEvent.number > record.after_event)
    for class_id, multi_hot in session.execute(later.where(LabelBatch.import_id.is_distinct_from(record.id))):
        used |= 1 << taxonomy.positions[class_id] if class_id else LabelSet.parse(multi_hot or "").yes
    own = mask_of(taxonomy.positions[class_id] for class_id in record.class_ids)
    # A class that someone has added since keeps its parents too. An older one goes back to where it was.
    newer = taxonomy.living & ~own & -(own & -own)
    used |= newer | own & mask_of(named.position for named in project.classes if named.label_count)
    used = taxonomy.folded(LabelSet(used & (own | newer))).yes
    for named in [named for named in project.classes if (own & ~used) >> named.position & 1]:
        with suppress(Conflict):  # a certificate relies on it
            delete_class(session, backend.blobs, project, named)
