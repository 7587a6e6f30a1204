"""Holds the counts that a project stores against the rows that they count."""

from collections import Counter

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from fewlabels_core.evaluation.reserve import IN_RESERVE
from fewlabels_core.tables import Image, Label, Project
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in

_COUNTED = {
    "labeled_count": "class",
    "none_count": "none",
    "skipped_count": "skip",
    "partial_count": "partial",
}


def correct_counters(session: Session, project: Project) -> list[str]:
    """The names of those that were wrong. The transaction must hold the project's lock."""
    own = {"project_id": project.id}
    states = dict(
        session.execute(select(Image.state, func.count()).filter_by(**own).group_by(Image.state)).all()
    )
    columns = Label.kind, Label.class_id, Label.multi_hot
    answers = session.execute(select(*columns, func.count()).filter_by(**own).group_by(*columns)).all()
    imported = select(func.count()).where(Label.project_id == project.id, Label.source == "import")
    counted = {
        name: sum(count for given, _, _, count in answers if given == kind) for name, kind in _COUNTED.items()
    } | {"certified_count": states.get("certified", 0), "removed_count": states.get("removed", 0)}
    counted["imported_count"] = session.execute(
        imported.where(Label.kind.in_(("class", "none")))
    ).scalar_one()
    checked = select(func.count()).where(Image.project_id == project.id, IN_RESERVE, Image.answered_blind)
    counted["reporting_answered_count"] = session.execute(checked).scalar_one()
    wrong = [name for name, count in counted.items() if getattr(project.owner_of(name), name) != count]
    for name in wrong:
        setattr(project.owner_of(name), name, counted[name])
    by_class = Counter[str | None]()
    for _, class_id, multi_hot, count in answers:
        ticked = [
            project.all_classes[position].id for position in positions_in(LabelSet.parse(multi_hot or "").yes)
        ]
        by_class.update(dict.fromkeys([class_id, *ticked], count))
    for named in project.all_classes:
        if named.label_count != by_class[named.id]:
            named.label_count = by_class[named.id]
            wrong.append(f"label_count of {named.name!r}")
    return wrong
