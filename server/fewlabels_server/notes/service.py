from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Forbidden, InvalidInput, existing
from fewlabels_core.projects import changing_project, reading_project
from fewlabels_core.tables import Image, Label, Note, User, now
from fewlabels_core.taxonomy import read_taxonomy
from fewlabels_server.access import role_in
from fewlabels_server.notes.schemas import ListedNote, NewNote, Notes, NoteView
from fewlabels_server.schemas import PageRequest


def add(backend: Backend, caller: User, project_id: str, body: NewNote) -> NoteView:
    with changing_project(backend, project_id) as (session, project):
        image = session.get(Image, body.image_id)
        if image is None or image.project_id != project.id:
            raise InvalidInput(f"This project has no image {body.image_id!r}.")
        if image.state == "removed" and caller.role != "admin":
            raise InvalidInput("It was removed from the pool.")
        said = {"image_id": image.id, "user_id": caller.id, "text": body.text.strip()}
        note = session.scalar(select(Note).filter_by(settled_at=None, deleted=False, **said))
        if note is None:
            session.add(note := Note(project_id=project.id, for_review=False, **said))
        note.for_review |= body.for_review
        return _view(session, note)


def list_notes(
    backend: Backend,
    caller: User,
    project_id: str,
    paging: PageRequest,
    image_id: str | None,
    settled: bool | None,
    for_review: bool | None,
) -> Notes:
    if "\0" in (image_id or ""):
        raise InvalidInput("image_id: it holds a NUL character")
    with reading_project(backend, project_id) as (session, project):
        query = _readable(session, caller, project.id)
        if image_id is not None:
            query = query.where(Note.image_id == image_id)
        if image_id is None or caller.role != "admin":
            query = query.join(Image).where(Image.state != "removed")
        if settled is not None:
            query = query.where(Note.settled_at.is_not(None) if settled else Note.settled_at.is_(None))
        if for_review is not None:
            query = query.where(Note.for_review == for_review)
        page = paging.fetch(session, query, Note.id, ListedNote.model_validate)
        if _reviews(session, caller, project.id):
            _tell_labels(session, page.items)
        return Notes(**dict(page), total=session.scalar(query.with_only_columns(func.count(Note.id))) or 0)


def settle(backend: Backend, caller: User, project_id: str, note_id: str, settled: bool) -> NoteView:
    with changing_project(backend, project_id) as (session, project):
        note = _find(session, caller, project.id, note_id)
        if settled != (note.settled_at is not None):
            note.settled_at, note.settled_by_id = (now(), caller.id) if settled else (None, None)
        return _view(session, note)


def delete(backend: Backend, caller: User, project_id: str, note_id: str) -> None:
    with changing_project(backend, project_id) as (session, project):
        note = _find(session, caller, project.id, note_id)
        if caller.role != "admin" and note.user_id != caller.id:
            raise Forbidden("Only its author or an admin may delete a note.")
        note.deleted, note.text = True, ""


def _reviews(session: Session, caller: User, project_id: str) -> bool:
    return role_in(session, caller, project_id) in ("admin", "reviewer")


def _readable(session: Session, caller: User, project_id: str) -> Select[Note]:
    """Another's note could give away the answer to a second opinion or a gold question."""
    notes = select(Note).filter_by(project_id=project_id, deleted=False)
    return notes if _reviews(session, caller, project_id) else notes.filter_by(user_id=caller.id)


def _find(session: Session, caller: User, project_id: str, note_id: str) -> Note:
    return existing(
        session.scalar(_readable(session, caller, project_id).filter_by(id=note_id)), "note", note_id
    )


def _view(session: Session, note: Note) -> NoteView:
    session.flush()
    session.refresh(note)
    return NoteView.model_validate(note)


def _tell_labels(session: Session, notes: list[ListedNote]) -> None:
    decided = select(Label).where(Label.image_id.in_({note.image_id for note in notes}))
    labels = session.scalars(decided.where(Label.kind.in_(("class", "none")))).all()
    taxonomy = read_taxonomy(session, labels[0].project_id) if labels else None
    names = {
        each.image_id: taxonomy.caption(taxonomy.label(each.class_id, each.multi_hot))
        for each in labels
        if taxonomy
    }
    for note in notes:
        note.label = names.get(note.image_id)
        note.none_of_these = note.image_id in names and note.label is None
