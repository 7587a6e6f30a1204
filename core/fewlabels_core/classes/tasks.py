"""Turns a single-label project into a multi-label one. The log stays as it is."""

from sqlalchemy import case, delete, func, update
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import JUDGED, certificates_in
from fewlabels_core.classes.retiring import classes_changed, refuse_while_busy
from fewlabels_core.errors import Conflict
from fewlabels_core.jobs.kinds import TRAIN
from fewlabels_core.projects.classes import check_for_multi_label
from fewlabels_core.tables import Label, Project, QueueEntry
from fewlabels_core.tables.project_parts import MULTI_LABEL, Task
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.training.methods import is_quick


def set_task(session: Session, project: Project, task: Task, were_exclusive: bool = True) -> None:
    """`were_exclusive`: an earlier answer of one class says that the others do not apply."""
    part = project.labels
    if task == part.task:
        return
    refuse_while_busy(session, project)
    if TRAIN.active(session, project.id):
        raise Conflict("A training is under way. Let it end, or cancel it, before you change the task.")
    if task != MULTI_LABEL and part.label_revision:
        raise Conflict(
            "A multi-label project that has answers cannot become single-label: some could be lost. "
            "Export them, and import them into a new project."
        )
    if task == MULTI_LABEL:
        check_for_multi_label((named.name for named in project.classes), len(project.all_classes))
    before = Taxonomy.of(project)
    part.converted_classes = before.multi_hot(before.label(None))
    part.task, part.were_exclusive = task, were_exclusive or task != MULTI_LABEL
    after = Taxonomy.of(project)
    multi_hots = {
        class_id or "": after.multi_hot(after.said(class_id, None))
        for class_id in (None, *(named.id for named in project.classes if named.label_count))
    }
    session.execute(
        update(Label)
        .where(Label.project_id == project.id, Label.kind != "skip")
        .values(class_id=None, multi_hot=case(multi_hots, value=func.coalesce(Label.class_id, "")))
        .execution_options(synchronize_session=False)
    )
    # They keep their machine labels, and give no more.
    for certificate in certificates_in(session, project.id, JUDGED):
        certificate.stopped = True
    if not is_quick(project.model.method):
        project.model.method = "head"
    session.execute(delete(QueueEntry).filter_by(project_id=project.id))
    classes_changed(session, project)
