from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core import classes, projects
from fewlabels_core.backend import Backend
from fewlabels_core.errors import Forbidden, InvalidInput, NotFound
from fewlabels_core.tables import Image, LabelClass, Project, User
from fewlabels_server.classes.schemas import ClassChanges, ClassView, NewClass


def add(backend: Backend, caller: User, project_id: str, body: NewClass) -> ClassView:
    with backend.write() as session:
        project = projects.get_project(session, project_id, lock=True)
        if caller.role != "admin" and not project.annotators_add_classes:
            raise Forbidden("In this project only an admin may add classes.")
        if caller.role != "admin" and body.must_not_miss:
            raise Forbidden("Only an admin may mark a class as must-not-miss.")
        return _apply(session, project, projects.add_classes(session, project, [body.name])[0], body)


def change(backend: Backend, class_id: str, body: ClassChanges) -> ClassView:
    with backend.write() as session:
        return _apply(session, *_find(session, class_id), body)


def merge(backend: Backend, class_id: str, into_id: str) -> ClassView:
    with backend.write() as session:
        project, merged = _find(session, class_id)
        into = next((named for named in project.classes if named.id == into_id), None)
        if into is None:
            raise InvalidInput(f"into: this project has no class with the id {into_id!r}.")
        classes.merge_class(session, project, merged, into)
        return ClassView.model_validate(into)


def delete(backend: Backend, class_id: str) -> None:
    with backend.write() as session:
        classes.delete_class(session, backend.blobs, *_find(session, class_id))


def _apply(session: Session, project: Project, named: LabelClass, body: ClassChanges) -> ClassView:
    if body.name is not None:
        projects.rename_class(project, named, body.name)
    if body.example_ids is not None:
        own = select(Image.id).where(Image.project_id == project.id, Image.id.in_(body.example_ids))
        if unknown := set(body.example_ids) - set(session.scalars(own)):
            raise InvalidInput(f"example_ids: this project has no image {min(unknown)!r}.")
        named.example_ids = list(dict.fromkeys(body.example_ids))
        if project.sought:
            projects.setup_changed(session, project)
    if body.description is not None:
        named.description = body.description.strip()
    if body.must_not_miss is not None:
        named.must_not_miss = body.must_not_miss
    return ClassView.model_validate(named)


def _find(session: Session, class_id: str) -> tuple[Project, LabelClass]:
    project_id = session.scalar(select(LabelClass.project_id).filter_by(id=class_id))
    if project_id is None:
        raise NotFound(f"There is no class with the id {class_id!r}.")
    project, named = (
        projects.get_project(session, project_id, lock=True),
        session.get_one(LabelClass, class_id),
    )
    if named.retired:
        raise NotFound(f"The class {named.name!r} was {'merged' if named.merged_into_id else 'deleted'}.")
    return project, named
