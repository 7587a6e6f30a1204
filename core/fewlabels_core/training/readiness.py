"""What holds up an automatic training that has enough labels."""

from sqlalchemy.orm import Session

from fewlabels_core.jobs.kinds import TRAIN
from fewlabels_core.tables import Project


def waits_for(session: Session, project: Project) -> str | None:
    if TRAIN.active(session, project.id):
        return "After the training that is under way"
    answers = sum(named.label_count > 0 for named in project.classes)
    if answers + (project.is_multi_label and project.labels.none_count > 0) < 2:
        return "Once two classes have labels"
    is_embedded = project.model.embedded_count == project.pool.embeddable_count
    if project.model.model_version is None or not is_embedded or project.pool.is_regrouping:
        return "Once the model has looked at the whole pool"
    return None
