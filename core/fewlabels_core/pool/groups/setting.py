"""By what a project's images are grouped."""

from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import update
from sqlalchemy.orm import Session

from fewlabels_core.jobs.kinds import GROUP
from fewlabels_core.tables import ModelVersion, Project
from fewlabels_core.training.promotion import end_comparison

GroupBy = Literal["none", "time", "field", "duplicates"]
USUAL_GAP_SECONDS = 10


@dataclass(frozen=True)
class Grouping:
    by: GroupBy = "none"
    # The longest pause within a burst.
    seconds: int = USUAL_GAP_SECONDS
    field: str | None = None


def set_grouping(session: Session, project: Project, grouping: Grouping) -> None:
    if grouping == Grouping(**project.pool.grouping):
        return
    project.pool.grouping = {} if grouping == Grouping() else asdict(grouping)
    project.model.curve = project.model.evaluation = None
    session.execute(
        update(ModelVersion).filter_by(project_id=project.id, kept=True).values(audit_predictions=None)
    )
    end_comparison(session, project, "closed", "The pool was grouped anew.")
    request_grouping(session, project, grouping.by)


def request_grouping(session: Session, project: Project, because: GroupBy) -> None:
    """After a change in what that kind of grouping goes by."""
    if Grouping(**project.pool.grouping).by == because:
        project.pool.grouping_revision += 1
        GROUP.ensure(session, project.id)
