"""Finds a project, and locks it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Select, column, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.database.prepared import Query, given
from fewlabels_core.errors import existing
from fewlabels_core.tables import Project, ProjectLabels, ProjectModel, ProjectPool, ProjectQueue
from fewlabels_core.tables.project_parts import MULTI_LABEL


class ProjectRow(NamedTuple):
    """What leasing and labeling need to know of a project."""

    id: str
    task: str
    media: str
    has_reserve: bool
    audit_share: float
    audit_credit: float
    audits_requested: int
    label_revision: int
    snapshot_id: str | None
    model_version: int | None
    candidate_version: int | None
    comparison_credit: float
    certificate_id: str | None
    certified_count: int
    overlap_share: float
    overlap_people: int
    gold_share: float
    grouped_count: int
    streamed_count: int

    @property
    def is_multi_label(self) -> bool:
        return self.task == MULTI_LABEL


def select_living(*columns: Any) -> Select[*tuple[Any, ...]]:
    """Over the projects that are not deleted, each joined to the parts that leasing and labeling use."""
    living = select(*columns).select_from(Project).where(~Project.deleted)
    return living.join(ProjectPool).join(ProjectLabels).join(ProjectQueue).join(ProjectModel)


_with_row = select_living(*map(column, ProjectRow._fields)).where(Project.id == given("id"))
_LOCK_PROJECT = Query(ProjectRow, _with_row.with_for_update(of=Project))


def lock_project(session: Session, project_id: str) -> ProjectRow:
    return existing(_LOCK_PROJECT.first(session, id=project_id), "project", project_id)


def get_project(session: Session, project_id: str, *, lock: bool = False) -> Project:
    """With `lock`, every other change to the project waits for this transaction."""
    project = session.get(Project, project_id, with_for_update={"of": Project} if lock else None)
    return existing(project if project and not project.deleted else None, "project", project_id)


@contextmanager
def reading_project(backend: Backend, project_id: str) -> Iterator[tuple[Session, Project]]:
    with backend.read() as session:
        yield session, get_project(session, project_id)


@contextmanager
def changing_project(
    backend: Backend, project_id: str, *, alone: bool = False
) -> Iterator[tuple[Session, Project]]:
    """A write that holds the project's lock. Unless it runs `alone`, it may touch no other project."""
    with backend.write(None if alone else project_id) as session:
        yield session, get_project(session, project_id, lock=True)
