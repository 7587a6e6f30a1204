"""Undoes a merge or a deletion: the class is back at once, and its labels follow from the log in steps."""

from collections.abc import Mapping

from sqlalchemy import delete, false, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import in_force, labels_granted_by
from fewlabels_core.classes.explanations import take_back
from fewlabels_core.classes.retiring import announce_machine_labels, classes_changed, refuse_while_busy
from fewlabels_core.errors import Conflict, existing
from fewlabels_core.labels.log import recount
from fewlabels_core.labels.teams import RECOUNT_CHUNK
from fewlabels_core.projects import get_project
from fewlabels_core.projects.class_keys import give_keys
from fewlabels_core.queue.checks import IS_DISPUTED
from fewlabels_core.queue.sources import CHECKS
from fewlabels_core.storage import BlobStore
from fewlabels_core.tables import ClassChange, GoldImage, Label, LabelClass, LabelEvent, Lease, Project, now
from fewlabels_core.taxonomy import Taxonomy, says_yes
from fewlabels_core.text.look_alikes import read_as

# The change that retired each tombstone, by class id.
Standing = Mapping[str, ClassChange]


def restore_class(backend: Backend, change_id: str) -> None:
    """Changes can be undone in any order. Doing it twice changes nothing."""
    with backend.write() as session:
        change = existing(session.get(ClassChange, change_id), "merge or deletion", change_id)
        project = get_project(session, change.project_id, lock=True)
        if change.undone_at:
            return
        own = select(ClassChange).filter_by(project_id=project.id, undone_at=None)
        standing = {each.class_id: each for each in session.scalars(own)}
        chain = _chain(standing, change.class_id)
        deletion = chain[-1] if chain[-1].into_id is None else None
        refuse_while_busy(session, project)
        _refuse_a_taken_name(project, change)
        _refuse_a_later_certificate(session, backend.blobs, project, change.retired, deletion or change)

        del standing[change.class_id]
        _revive(project, standing, change.retired, deletion)
        Taxonomy.of(project)  # classes may have moved since, so that its parent now lies below it
        announce_machine_labels(session, backend.blobs, project, change.retired)
        _take_back_marks(standing, chain)
        take_back(chain)
        _resume_search(project, change)
        change.gold_events = deletion.gold_events if deletion else []
        change.undone_at, change.undoing = now(), True
        classes_changed(session, project)


def restore_some_labels(backend: Backend, change_id: str) -> bool:
    """One short step after `restore_class`. False while more are left."""
    # The search may read much of the log, so it holds no lock.
    with backend.read() as session:
        change = session.get_one(ClassChange, change_id)
        if not change.undoing:
            return True
        project = get_project(session, change.project_id)
        family = [named.id for named in project.all_classes if named.stands_for == change.class_id]
        # A vote's weight depends on the number of classes.
        disputed = select(Label.event_number).filter_by(project_id=project.id).where(IS_DISPUTED)
        of_each_class = LabelEvent.kind != "recount" if project.is_multi_label else false()
        events = session.execute(
            select(LabelEvent.number, LabelEvent.image_id)
            .where(LabelEvent.project_id == project.id, LabelEvent.number > change.recounted_through)
            .where(LabelEvent.class_id.in_(family) | LabelEvent.number.in_(disputed) | of_each_class)
            .order_by(LabelEvent.number)
            .limit(RECOUNT_CHUNK)
        ).all()
    with backend.write(project.id) as session:
        change = session.get_one(ClassChange, change_id)
        if not change.undoing:
            return True
        _restore_labels(session, change, [image_id for _, image_id in events])
        if len(events) == RECOUNT_CHUNK:
            change.recounted_through = max(change.recounted_through, events[-1].number)
            return False
        change.undoing = False
        classes_changed(session, get_project(session, project.id, lock=True))
        return True


def _chain(standing: Standing, class_id: str | None) -> list[ClassChange]:
    """The change that retired this class, the one that retired its heir, and so on."""
    chain = []
    while class_id and class_id in standing:
        chain.append(standing[class_id])
        class_id = chain[-1].into_id
    return chain


def _refuse_a_taken_name(project: Project, change: ClassChange) -> None:
    """Ids sort by age. A look-alike that is older than the change stood beside it before."""
    name = change.retired.name
    for other in project.classes:
        is_newer = change.created_at is not None and other.id > change.id
        if other.name == name or (is_newer and read_as(other.name) == read_as(name)):
            raise Conflict(f"Another class is now named {other.name!r}. Rename that one, then undo again.")


def _refuse_a_later_certificate(
    session: Session, blobs: BlobStore, project: Project, named: LabelClass, since: ClassChange
) -> None:
    """An audit in which nobody could answer this class says nothing of the labels once it is back."""
    for certificate in in_force(session, project.id):
        if certificate.label_revision <= since.after_event:
            continue
        # For a level, its images may have counted under another ancestor.
        if named.merged_into_id and certificate.level is None:
            machine, taxonomy = labels_granted_by(blobs, project, [certificate]), Taxonomy.of(project)
            if not machine.book.having(taxonomy, machine.classes, taxonomy.heirs[named.position]).any():
                continue
        raise Conflict(
            f"A certificate's spot checks lacked the class {named.name!r}, so its error rate would not hold "
            "with that class back. Revoke the certificate, then undo again."
        )


def _revive(project: Project, standing: Standing, revived: LabelClass, deletion: ClassChange | None) -> None:
    """Those that were merged into it count for it again."""
    revived.retired, revived.merged_into_id = False, None
    if revived.key is None:
        give_keys(project, [revived])
    last = project.labels.label_revision
    for named in project.all_classes:
        chain = _chain(standing, named.id)
        if chain and chain[-1].into_id == revived.id:
            named.merged_into_id = revived.id
        if deletion and named.stands_for == revived.id and deletion.after_event < last:
            named.absences = [*(named.absences or ()), [deletion.after_event, last]]


def _take_back_marks(standing: Standing, chain: list[ClassChange]) -> None:
    """An heir stays must-not-miss if an admin, or another merge, made it so."""
    for heir in (link.into for link in chain):
        if heir and heir.marked_by_merge:
            heir.must_not_miss = heir.marked_by_merge = any(
                other.into_id == heir.id and other.retired.must_not_miss for other in standing.values()
            )


def _resume_search(project: Project, change: ClassChange) -> None:
    """Unless another has begun since."""
    if change.class_search:
        heir_id = change.into.stands_for if change.into else None
        if project.queue.class_search == (change.class_search | {"class_id": heir_id} if heir_id else None):
            project.queue.class_search = change.class_search


def _restore_labels(session: Session, change: ClassChange, image_ids: list[str]) -> None:
    changed = recount(session, change.project_id, image_ids)
    restored = session.execute(
        select(Label.image_id, Label.event_number).where(
            Label.image_id.in_(changed),
            (Label.class_id == change.class_id) | says_yes(Label.multi_hot, change.retired.position),
        )
    ).all()
    change.restored_count += len(restored)
    gold_events = set(change.gold_events)
    for image_id, event_number in restored:
        if event_number in gold_events:
            session.merge(GoldImage(image_id=image_id, project_id=change.project_id))
    # Whoever was about to label one of them would vote against a label that they never saw.
    is_ordinary = Lease.picked_by.is_(None) | Lease.picked_by.not_in(CHECKS)
    session.execute(delete(Lease).where(Lease.image_id.in_(changed), is_ordinary))
