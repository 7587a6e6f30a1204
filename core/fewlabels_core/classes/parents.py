"""Arranges a project's classes in a tree."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from fewlabels_core.certificates.certificates import in_force
from fewlabels_core.classes.retiring import classes_changed, recount_in_place, refuse_while_busy, voted_on
from fewlabels_core.errors import Conflict
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import positions_in


def set_parents(session: Session, project: Project, parent_ids: Mapping[str, str | None]) -> None:
    """By class id; None is the top level. An error must roll the transaction back."""
    before = Taxonomy.of(project)
    for class_id, parent_id in parent_ids.items():
        if parent_id is not None:
            before.position_of(parent_id)
        project.all_classes[before.position_of(class_id)].parent_id = parent_id
    after = Taxonomy.of(project)
    moved = 0
    for position, (old, new) in enumerate(zip(before.parents, after.parents, strict=True)):
        moved |= 0 if old == new else 1 << position | after.below(position)
    if not moved:
        return
    if not any(project.all_classes[position].label_count for position in positions_in(moved)):
        # No model names them, so nothing that was measured or certified is about them.
        setup_changed(session, project)
    else:
        refuse_while_busy(session, project)
        if any(certificate.level for certificate in in_force(session, project.id)):
            raise Conflict(
                "A certificate holds for one level of the tree as it is. Revoke it before you move classes."
            )
        classes_changed(session, project)
    recount_in_place(session, project, voted_on(session, project, after.with_merged(moved)))
