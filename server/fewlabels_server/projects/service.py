from dataclasses import replace
from functools import partial

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session, selectinload

from fewlabels_core.accounts.issuing import require_admin
from fewlabels_core.backend import Backend
from fewlabels_core.classes.tasks import set_task
from fewlabels_core.errors import Conflict, InvalidInput
from fewlabels_core.jobs.kinds import WARM_START, ZERO_SHOT
from fewlabels_core.maintenance.deletion import hide_project
from fewlabels_core.pool.encoder_choice import choose_encoders, wanted_encoders
from fewlabels_core.pool.groups.setting import set_grouping
from fewlabels_core.pool.reembedding import set_framing
from fewlabels_core.projects import changing_project, get_project, reading_project
from fewlabels_core.projects.classes import add_classes
from fewlabels_core.projects.creation import create_project
from fewlabels_core.projects.encoders import vector_files
from fewlabels_core.projects.framing import Framing
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.queue.checks import IS_DISPUTED
from fewlabels_core.settings import Settings
from fewlabels_core.tables import Image, Label, Lease, Membership, Project, User
from fewlabels_core.tables.accounts import MemberRole
from fewlabels_core.tables.project_parts import MULTI_LABEL
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_core.taxonomy.tree import NO_PARENT
from fewlabels_core.text.class_folders import ClassFolders
from fewlabels_core.text.names import clean_name
from fewlabels_core.training import policy
from fewlabels_server.access import role_in
from fewlabels_server.access.scopes import TokenLimits
from fewlabels_server.classes.service import class_views
from fewlabels_server.projects import schemas
from fewlabels_server.projects.guidelines import are_unread
from fewlabels_server.schemas import Page, PageRequest
from fewlabels_server.users.schemas import UserView
from fewlabels_server.users.service import get_user

_FOLDER_SAMPLE = 20_000


def create(backend: Backend, body: schemas.NewProject) -> schemas.ProjectView:
    with backend.write() as session:
        source = None if body.start_from_project is None else _source_of(session, body)
        media = source.pool.media if source else body.media
        project = create_project(session, body.name, body.classes, verbatim=body.verbatim, media=media)
        if source:
            _begin_from(session, project, source, body)
        _apply(session, backend.settings, project, body)
        return _view(session, project, for_admin=True)


def _source_of(session: Session, body: schemas.NewProject) -> Project:
    source = session.get(Project, body.start_from_project)
    if source is None or source.deleted:
        raise InvalidInput(
            f"start_from_project: there is no project with the id {body.start_from_project!r}."
        )
    if source.model.model_version is None:
        raise Conflict(f"The project {source.name!r} has no model to begin from yet.")
    if source.is_multi_label or body.task == MULTI_LABEL:
        raise Conflict("Only a single-label project can begin from another, which must be single-label too.")
    if vector_files([*Framing.of(source.model.framing).encoders, *wanted_encoders(source)]):
        raise Conflict(f"The model of {source.name!r} reads uploaded vectors, which other images lack.")
    if given := "framing" if body.framing else "encoders" if body.encoders else None:
        raise InvalidInput(f"{given}: the project named in start_from_project decides this.")
    if "media" in body.model_fields_set and body.media != source.pool.media:
        raise Conflict(f"The model of {source.name!r} reads {source.pool.media}s, not {body.media}s.")
    return source


def _begin_from(session: Session, project: Project, source: Project, body: schemas.NewProject) -> None:
    if not body.classes:
        added = add_classes(session, project, [named.name for named in source.classes], verbatim=True)
        parents = Readout.newest(Taxonomy.of(source)).parents
        for own, named, parent in zip(added, source.classes, parents, strict=True):
            own.description, own.key = named.description, named.key
            own.parent_id = None if parent == NO_PARENT else added[parent].id
    project.training.invariances = source.training.invariances
    project.model.warm_start = {"project_id": source.id, "name": source.name}
    WARM_START.ensure(session, project.id)


def list_visible(
    backend: Backend, caller: User, limits: TokenLimits | None, paging: PageRequest
) -> Page[schemas.ProjectView]:
    query = select(Project).where(~Project.deleted).options(selectinload(Project.all_classes))
    if limits:
        query = query.where(Project.id == limits.project_id)
    if (limits or caller).role != "admin":
        query = query.join(Membership).where(Membership.user_id == caller.id)
    with backend.read() as session:
        view = partial(_view, session, for_admin=caller.role == "admin")
        page = paging.fetch(session, query, Project.id, view, newest_first=True)
    if limits and not limits.knows_classes:
        page.items = [project.model_copy(update={"classes": [], "guidelines": ""}) for project in page.items]
    return page


def get(backend: Backend, caller: User, project_id: str) -> schemas.OwnProjectView:
    with reading_project(backend, project_id) as (session, project):
        role = role_in(session, caller, project_id) or "annotator"
        disputed = select(exists().where(Label.project_id == project_id, IS_DISPUTED))
        return schemas.OwnProjectView.model_construct(
            **dict(_view(session, project, caller.role == "admin")),
            your_role=role,
            has_disputes=role != "annotator" and bool(session.scalar(disputed)),
            guidelines_unread=are_unread(session, caller, project),
        )


def _view(session: Session, project: Project, for_admin: bool) -> schemas.ProjectView:
    view = schemas.ProjectView.model_validate(project)
    if any(named.example_ids or named.parent_id for named in view.classes):
        view.classes = class_views(session, project, project.classes, with_removed=for_admin)
    return view


def delete_project(backend: Backend, project_id: str) -> None:
    with backend.write() as session:
        hide_project(session, get_project(session, project_id, lock=True))


def change(backend: Backend, project_id: str, body: schemas.ProjectChanges) -> schemas.ProjectView:
    with changing_project(backend, project_id, alone=True) as (session, project):
        _apply(session, backend.settings, project, body)
        return _view(session, project, for_admin=True)


def _apply(session: Session, settings: Settings, project: Project, body: schemas.ProjectChanges) -> None:
    if project.is_text:
        body = _for_texts(body)
    if body.name is not None:
        project.name = clean_name(body.name, "A project's name")
    if body.other_classes and body.task != MULTI_LABEL:
        raise InvalidInput("other_classes goes with the task multi-label.")
    if body.task:
        set_task(session, project, body.task, were_exclusive=body.other_classes != "unknown")
    if body.strategy not in (None, project.queue.strategy):
        setup_changed(session, project)
    if body.auto_train not in (None, project.training.auto_train):
        (policy.resume if body.auto_train else policy.pause)(session, project)
    if body.text_search not in (None, project.model.text_search):
        _switch_text_search(session, project, bool(body.text_search))
    if body.invariances:
        changed = body.invariances.model_dump(exclude_unset=True)
        project.training.invariances = project.training.invariances | changed
    if body.framing:
        current, given = Framing.of(project.model.framing), body.framing.model_dump(exclude_unset=True)
        framing = schemas.FramingOptions.of(current).model_copy(update=given).whole()
        set_framing(session, project, replace(framing, stretches=current.stretches))
    if body.encoders is not None:
        choose_encoders(session, settings, project, body.encoders)
    if body.grouping:
        set_grouping(session, project, body.grouping.whole())
    plain = schemas.ProjectChanges.model_fields.keys() - {
        "name",
        "task",
        "other_classes",
        "invariances",
        "framing",
        "encoders",
        "grouping",
    }
    for name, value in body.model_dump(include=plain, exclude_none=True).items():
        setattr(project.owner_of(name), name, value)


def _for_texts(body: schemas.ProjectChanges) -> schemas.ProjectChanges:
    if given := "framing" if body.framing else "invariances" if body.invariances else None:
        raise InvalidInput(f"{given}: this is about pictures, and the project holds texts.")
    if body.text_search is False:
        raise InvalidInput("text_search: a text project can always be searched, at no cost.")
    if body.grouping and body.grouping.by == "time":
        raise InvalidInput(
            "grouping: `time` finds a camera's bursts. Group texts by a field, or as duplicates."
        )
    return body.model_copy(update={"text_search": None})


def _switch_text_search(session: Session, project: Project, on: bool) -> None:
    if on and project.pool.image_count:
        ZERO_SHOT.ensure(session, project.id)
    else:
        ZERO_SHOT.cancel(session, project.id)
    setup_changed(session, project)


def list_folders(backend: Backend, project_id: str) -> Page[schemas.FolderView]:
    with reading_project(backend, project_id) as (session, project):
        sample = select(Image.name).where(Image.project_id == project.id).order_by(Image.sha256)
        names = session.scalars(sample.limit(_FOLDER_SAMPLE)).all()
    folders = set(map(ClassFolders.of_paths(names).class_of, names))
    return Page(
        items=[schemas.FolderView(name=name) for name in sorted(filter(None, folders), key=str.casefold)]
    )


def list_members(backend: Backend, project_id: str, paging: PageRequest) -> Page[schemas.MemberView]:
    with backend.read() as session:
        query = select(Membership).filter_by(project_id=get_project(session, project_id).id)
        return paging.fetch(session, query, Membership.user_id, lambda member: _member_view(session, member))


def add_member(
    backend: Backend, via: str, project_id: str, user_id: str, role: MemberRole | None
) -> schemas.MemberView:
    with backend.write() as session:
        require_admin(session, via)
        project, user = get_project(session, project_id), get_user(session, user_id)
        member = session.merge(Membership(project_id=project.id, user_id=user.id))
        member.role = role or member.role or "annotator"
        return _member_view(session, member)


def _member_view(session: Session, member: Membership) -> schemas.MemberView:
    return schemas.MemberView(
        **dict(UserView.model_validate(get_user(session, member.user_id))), project_role=member.role
    )


def remove_member(backend: Backend, project_id: str, user_id: str) -> None:
    with backend.write() as session:
        project, user = get_project(session, project_id), get_user(session, user_id)
        for table in (Membership, Lease):
            session.execute(delete(table).filter_by(project_id=project.id, user_id=user.id))
