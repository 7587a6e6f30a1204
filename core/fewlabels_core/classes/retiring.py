"""Merges and deletes classes, and notes what an undo could not tell from the log."""

from sqlalchemy import ColumnElement, case, delete, func, select, update
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import (
    UNDECIDED,
    certificates_in,
    goal_of,
    in_force,
    machine_labels,
)
from fewlabels_core.classes.explanations import hand_over
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.evaluation.reserve import IN_RESERVE
from fewlabels_core.events.feed import Labeled, announce_images
from fewlabels_core.labels.log import recount
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.queue.checks import IS_CHECKED, IS_DISPUTED
from fewlabels_core.storage import BlobStore
from fewlabels_core.tables import (
    ClassChange,
    GoldImage,
    Image,
    Label,
    LabelClass,
    LabelEvent,
    Project,
    QueueEntry,
)
from fewlabels_core.taxonomy import Taxonomy, says_yes
from fewlabels_core.taxonomy.codebook import Marks
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in
from fewlabels_core.training.promotion import end_comparison


def merge_class(
    session: Session, blobs: BlobStore, project: Project, merged: LabelClass, into: LabelClass
) -> None:
    if merged.id == into.id:
        raise InvalidInput("A class cannot be merged into itself.")
    if merged.position in (taxonomy := Taxonomy.of(project)).path(into.position):
        raise InvalidInput(
            f"{into.name!r} lies below {merged.name!r}. Merge them the other way, or move it first."
        )
    announce_machine_labels(session, blobs, project, merged)
    hand_over(_retire(session, project, merged, into.id), merged, into)
    own = select(Image.number, Label.source).join(Label, Label.image_id == Image.id)
    moving = session.execute(own.where(Label.project_id == project.id, Label.class_id == merged.id))
    moved = [Labeled(number, "class", source, into.id) for number, source in moving]
    announce_images(session, project.id, "labels.changed", moved)
    session.execute(
        update(Label).filter_by(project_id=project.id, class_id=merged.id).values(class_id=into.id)
    )
    into.label_count, merged.label_count = into.label_count + len(moved), merged.label_count - len(moved)
    if merged.must_not_miss and not into.must_not_miss:
        into.must_not_miss = into.marked_by_merge = True
    branch = taxonomy.with_merged(1 << merged.position | taxonomy.below(merged.position))
    rehung = [] if taxonomy.is_flat else voted_on(session, project, branch)
    recount_in_place(session, project, [*_touched(session, project, merged), *rehung])


def delete_class(session: Session, blobs: BlobStore, project: Project, deleted: LabelClass) -> None:
    """Its images go back to the queue, unless they were asked about each class."""
    if _by_machine(session, blobs, project, deleted).any():
        raise Conflict(f"A certificate gives out the class {deleted.name!r}. Revoke it, or merge the class.")
    family = [named.id for named in project.all_classes if named.stands_for == deleted.id]
    if any(deleted.position in goal_of(project, each).watched for each in in_force(session, project.id)):
        raise Conflict(f"A certificate bounds the misses of {deleted.name!r}. Revoke it, or merge the class.")
    change = _retire(session, project, deleted, None)
    if project.is_multi_label:
        return recount_in_place(session, project, _touched(session, project, deleted))
    labeled = Image.id.in_(select(Label.image_id).filter_by(project_id=project.id, class_id=deleted.id))

    checked = select(Label.image_id).filter_by(project_id=project.id, class_id=deleted.id).where(IS_CHECKED)
    # Their label stays, but the blind answer that it corrected may go.
    corrected = (
        select(Label.image_id)
        .join(LabelEvent, LabelEvent.image_id == Label.image_id)
        .where(
            LabelEvent.project_id == project.id,
            LabelEvent.class_id.in_(family),
            Label.class_id.is_distinct_from(deleted.id),
        )
    )
    contested = [*_disputed(session, project), *session.scalars(checked), *session.scalars(corrected)]
    gold = select(Label.event_number).join(GoldImage, GoldImage.image_id == Label.image_id)
    change.gold_events = list(
        session.scalars(gold.where(GoldImage.project_id == project.id, Label.class_id == deleted.id))
    )
    session.execute(delete(GoldImage).where(GoldImage.image_id.in_(select(Image.id).where(labeled))))

    def count(condition: ColumnElement[bool]) -> int:
        return session.scalar(select(func.count()).where(labeled, condition)) or 0

    imported = select(Label.image_id).filter_by(project_id=project.id, class_id=deleted.id, source="import")
    project.labels.imported_count -= count(Image.id.in_(imported))
    project.labels.reporting_answered_count -= count(IN_RESERVE & Image.answered_blind)
    project.labels.certified_count += count(Image.certificate_id.is_not(None))
    project.labels.labeled_count, deleted.label_count = project.labels.labeled_count - deleted.label_count, 0
    state = case((Image.certificate_id.is_(None), "open"), else_="certified")
    freeing = update(Image).where(labeled).values(state=state, answered_blind=False)
    freed = session.execute(
        freeing.returning(Image.number, Image.certificate_id).execution_options(synchronize_session=False)
    )
    announce_images(session, project.id, "labels.changed", [Labeled.unanswered(*image) for image in freed])
    session.execute(delete(Label).filter_by(project_id=project.id, class_id=deleted.id))
    recount_in_place(session, project, contested)


def announce_machine_labels(session: Session, blobs: BlobStore, project: Project, named: LabelClass) -> None:
    """Those of this class. The feed gives them the class that they have when it is read."""
    if (has_it := _by_machine(session, blobs, project, named)).any():
        marked = select(Image.number, Image.certificate_id).filter_by(
            project_id=project.id, state="certified"
        )
        images = [Labeled.unanswered(*image) for image in session.execute(marked) if has_it[image.number]]
        announce_images(session, project.id, "labels.changed", images)


def refuse_while_busy(session: Session, project: Project) -> None:
    if certificates_in(session, project.id, UNDECIDED):
        raise Conflict(
            "A certificate's spot checks are under way. Let it end, or stop it, before you change classes."
        )
    if change := session.scalar(select(ClassChange).filter_by(project_id=project.id, undoing=True)):
        raise Conflict(f"The labels of {change.retired.name!r} are on their way back. Try again in a moment.")


def classes_changed(session: Session, project: Project) -> None:
    end_comparison(session, project, "closed", "The classes changed.")
    project.model.curve = project.model.evaluation = project.queue.dominant_class_id = None
    setup_changed(session, project)


def _by_machine(session: Session, blobs: BlobStore, project: Project, named: LabelClass) -> Marks:
    """By image number: whether a machine label names this very class."""
    machine, taxonomy = machine_labels(blobs, session, project), Taxonomy.of(project)
    return machine.book.mapped(taxonomy, machine.classes, lambda label: named.id in taxonomy.ids(label)) > 0


def voted_on(session: Session, project: Project, classes: int) -> list[str]:
    """The images on which several people answered, and one gave any of these classes.

    In a tree, their votes may come to agree or to differ when those move.
    """
    named = {project.all_classes[position].id for position in positions_in(classes)}
    votes = select(Label.image_id, LabelEvent.class_id, LabelEvent.multi_hot).join(
        LabelEvent, LabelEvent.image_id == Label.image_id
    )
    return [
        image_id
        for image_id, class_id, multi_hot in session.execute(
            votes.where(Label.project_id == project.id, IS_CHECKED)
        )
        if class_id in named or (multi_hot and LabelSet.parse(multi_hot).yes & classes)
    ]


def _touched(session: Session, project: Project, named: LabelClass) -> list[str]:
    """The images whose label is worked out again: the disputed, and those with several that it may change."""
    changing = says_yes(Label.multi_hot, named.position) | Label.kind.in_(("partial", "skip"))
    own = select(Label.image_id).where(Label.project_id == project.id, Label.multi_hot.is_not(None), changing)
    return [*_disputed(session, project), *(session.scalars(own) if project.is_multi_label else ())]


def _disputed(session: Session, project: Project) -> list[str]:
    return list(session.scalars(select(Label.image_id).filter_by(project_id=project.id).where(IS_DISPUTED)))


def recount_in_place(session: Session, project: Project, image_ids: list[str]) -> None:
    """Votes that differed may agree now, or have lost their class."""
    if image_ids:
        recount(session, project.id, image_ids)
        session.expire_all()  # resolving went past the session


def _retire(session: Session, project: Project, retired: LabelClass, heir_id: str | None) -> ClassChange:
    refuse_while_busy(session, project)
    change = ClassChange(
        project_id=project.id,
        class_id=retired.id,
        into_id=heir_id,
        after_event=project.labels.label_revision,
        label_count=retired.label_count,
    )
    session.add(change)
    for named in project.all_classes:
        if named.stands_for == retired.id:
            named.retired, named.merged_into_id = True, heir_id
    Taxonomy.of(project)  # its children must fit below their new parent
    suggested = update(QueueEntry).filter_by(project_id=project.id, class_id=retired.id)
    session.execute(suggested.values(class_id=heir_id))
    if project.queue.class_search and project.queue.class_search["class_id"] == retired.id:
        change.class_search = project.queue.class_search
        project.queue.class_search = project.queue.class_search | {"class_id": heir_id} if heir_id else None
    classes_changed(session, project)
    return change
