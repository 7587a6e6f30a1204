"""Arranges a project's classes in a tree."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import in_force
from fewlabels_core.classes.retiring import classes_changed, recount_in_place, refuse_while_busy
from fewlabels_core.errors import Conflict
from fewlabels_core.queue.checks import IS_CHECKED
from fewlabels_core.tables import Label, Project
from fewlabels_core.taxonomy import Taxonomy


def set_parents(session: Session, project: Project, parent_ids: Mapping[str, str | None]) -> None:
    """By class id; None is the top level. An error must roll the transaction back."""
    before = Taxonomy.of(project)
    for class_id, parent_id in parent_ids.items():
        if parent_id is not None:
            before.position_of(parent_id)
        project.all_classes[before.position_of(class_id)].parent_id = parent_id
    after = Taxonomy.of(project)
    if after.parents == before.parents:
        return
    refuse_while_busy(session, project)
    if any(certificate.level for certificate in in_force(session, project.id)):
        raise Conflict(
            "A certificate holds for one level of the tree as it is. Revoke it before you move classes."
        )
    classes_changed(session, project)
    # Votes that agreed may differ now, and the other way round.
    checked = select(Label.image_id).filter_by(project_id=project.id).where(IS_CHECKED)
    recount_in_place(session, project, list(session.scalars(checked)))
