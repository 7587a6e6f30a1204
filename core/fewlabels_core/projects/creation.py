from collections.abc import Sequence

from sqlalchemy.orm import Session

from fewlabels_core.catalog import TEXT_ENCODERS
from fewlabels_core.projects.classes import add_classes
from fewlabels_core.tables import (
    Project,
    ProjectLabels,
    ProjectModel,
    ProjectPool,
    ProjectQueue,
    ProjectTraining,
)
from fewlabels_core.tables.project_parts import IMAGE, TEXT, Media
from fewlabels_core.text.names import clean_name


def create_project(
    session: Session,
    name: str,
    classes: Sequence[str],
    source: str | None = None,
    *,
    verbatim: bool = False,
    media: Media = IMAGE,
) -> Project:
    project = Project(name=clean_name(name, "A project's name"), source=source)
    project.pool, project.labels, project.queue = ProjectPool(media=media), ProjectLabels(), ProjectQueue()
    project.model, project.training = ProjectModel(), ProjectTraining()
    if media == TEXT:
        project.model.framing = {"encoders": list(TEXT_ENCODERS)}
    session.add(project)
    session.flush()
    add_classes(session, project, classes, verbatim=verbatim)
    return project
