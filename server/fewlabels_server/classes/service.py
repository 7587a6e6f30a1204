from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.classes.explanations import examples_of, set_description, set_examples
from fewlabels_core.classes.parents import set_parents
from fewlabels_core.classes.paths import Arrangement, arrange, parents_in, split_paths
from fewlabels_core.classes.retiring import delete_class, merge_class
from fewlabels_core.errors import Forbidden, InvalidInput, NotFound, existing
from fewlabels_core.maintenance.undoing import undo_class_change
from fewlabels_core.projects import changing_project, get_project
from fewlabels_core.projects.classes import add_classes, ensure_classes, rename_class
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import ClassChange, LabelClass, Project, User
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.tree import NO_PARENT
from fewlabels_server.classes.schemas import ClassChanges, ClassChangeView, ClassNames, ClassView, NewClass
from fewlabels_server.schemas import Page, PageRequest


def class_views(
    session: Session, project: Project, classes: Sequence[LabelClass], with_removed: bool
) -> list[ClassView]:
    """Only admins may see a removed image."""
    examples, taxonomy = examples_of(session, classes, with_removed), Taxonomy.of(project)
    views = [ClassView.model_validate(named) for named in classes]
    for view, named in zip(views, classes, strict=True):
        parent = taxonomy.parents[named.position]
        view.example_ids, view.parent_id = (
            examples[view.id],
            None if parent == NO_PARENT else taxonomy.rows[parent].id,
        )
    return views


def add(backend: Backend, caller: User, project_id: str, body: NewClass) -> ClassView:
    with changing_project(backend, project_id, alone=True) as (session, project):
        _require_adding(caller, project)
        if caller.role != "admin" and body.must_not_miss:
            raise Forbidden("Only an admin may mark a class as must-not-miss.")
        [added] = add_classes(session, project, [body.name], verbatim=body.verbatim)
        return _apply(session, project, added, body)


def ensure(backend: Backend, caller: User, project_id: str, body: ClassNames) -> Page[ClassView]:
    with changing_project(backend, project_id, alone=True) as (session, project):
        _require_adding(caller, project)
        names = body.names or _ensure_paths(session, caller, project, body.paths or [], body.verbatim)
        ids = ensure_classes(session, project, names, verbatim=body.verbatim)
        by_id = {named.id: named for named in project.classes}
        classes = [by_id[ids[name]] for name in names]
        return Page(items=class_views(session, project, classes, with_removed=caller.role == "admin"))


def _ensure_paths(
    session: Session, caller: User, project: Project, texts: Sequence[str], verbatim: bool
) -> list[str]:
    known = parents_in(Taxonomy.of(project))
    tree = Arrangement(known, paths := split_paths(texts, known), verbatim)
    names = list(map(tree.place, paths))
    if tree.moved and caller.role != "admin":
        raise Forbidden(f"Only an admin may give the class {tree.moved[0]!r} a parent.")
    arrange(session, project, tree.parents)
    return names


def _require_adding(caller: User, project: Project) -> None:
    if caller.role != "admin" and not project.annotators_add_classes:
        raise Forbidden("In this project only an admin may add classes.")


def change(backend: Backend, class_id: str, body: ClassChanges) -> ClassView:
    with backend.write() as session:
        return _apply(session, *_find(session, class_id), body)


def merge(backend: Backend, class_id: str, into_id: str) -> ClassView:
    with backend.write() as session:
        project, merged = _find(session, class_id)
        into = next((named for named in project.classes if named.id == into_id), None)
        if into is None:
            raise InvalidInput(f"into: this project has no class with the id {into_id!r}.")
        merge_class(session, backend.blobs, project, merged, into)
        return class_views(session, project, [into], with_removed=True)[0]


def delete(backend: Backend, class_id: str) -> None:
    with backend.write() as session:
        delete_class(session, backend.blobs, *_find(session, class_id))


def list_changes(backend: Backend, project_id: str, paging: PageRequest) -> Page[ClassChangeView]:
    with backend.read() as session:
        own = select(ClassChange).filter_by(project_id=get_project(session, project_id).id)
        return paging.fetch(session, own, ClassChange.id, ClassChangeView.model_validate, newest_first=True)


def undo(backend: Backend, change_id: str) -> ClassChangeView:
    undo_class_change(backend, change_id)
    with backend.read() as session:
        return ClassChangeView.model_validate(session.get_one(ClassChange, change_id))


def _apply(session: Session, project: Project, named: LabelClass, body: ClassChanges) -> ClassView:
    if body.name is not None:
        rename_class(project, named, body.name, verbatim=body.verbatim)
    if "parent_id" in body.model_fields_set:
        set_parents(session, project, {named.id: body.parent_id})
    if body.example_ids is not None:
        set_examples(session, named, body.example_ids)
        if project.queue.class_search:
            setup_changed(session, project)
    if body.description is not None:
        set_description(named, body.description)
    if body.must_not_miss is not None and body.must_not_miss != named.must_not_miss:
        named.must_not_miss, named.marked_by_merge = body.must_not_miss, False
    return class_views(session, project, [named], with_removed=True)[0]


def _find(session: Session, class_id: str) -> tuple[Project, LabelClass]:
    owner = session.scalar(select(LabelClass.project_id).filter_by(id=class_id))
    project = get_project(session, existing(owner, "class", class_id), lock=True)
    named = session.get_one(LabelClass, class_id)
    if named.retired:
        raise NotFound(f"The class {named.name!r} was {'merged' if named.merged_into_id else 'deleted'}.")
    return project, named
