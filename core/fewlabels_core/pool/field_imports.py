"""Stores a table's or an upload's fields together with the values that they replace, and puts those back."""

import hashlib
import json
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import islice

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from fewlabels_core.backend import Backend
from fewlabels_core.errors import Conflict, existing
from fewlabels_core.pool.fields import CAPTURED_AT, fields_by_image, require_field, with_names, write_fields
from fewlabels_core.pool.groups.setting import Grouping
from fewlabels_core.pool.name_fields import INHERITED, field_of, fields_named, name_values, value_of
from fewlabels_core.projects import changing_project, get_project, reading_project
from fewlabels_core.tables import FieldImport, Image, ImageField, Project, ReplacedFields, TextName, now
from fewlabels_core.text.paths import shortened

ByImage = Mapping[str, Mapping[str, str]]

_IMAGES_AT_ONCE = 500
# SQLite's writers do not queue; other processes find the lock only if it is free for a moment.
_PAUSE_SECONDS = 0.01


def store_import(backend: Backend, project_id: str, file_name: str, by_image: ByImage) -> str:
    """Returns the import's id."""
    names = fields_named(by_image.values())
    digest = _digest(by_image)
    with backend.write(project_id) as session:
        with_names(get_project(session, project_id, lock=True), names)
        record = _open_import(session, project_id, file_name, digest, names)
    rest = iter(by_image.items())
    while some := dict(islice(rest, _IMAGES_AT_ONCE)):
        with changing_project(backend, project_id) as (session, project):
            record = session.get_one(FieldImport, record.id)
            if record.undone_at:
                raise Conflict("The import was undone while it ran.")
            _keep_replaced(session, project, record, some)
            write_fields(session, project, some)
        time.sleep(_PAUSE_SECONDS)
    return record.id


def delete_field(backend: Backend, project_id: str, name: str) -> str:
    """It is an import of empty values, and can be undone like one. Returns that import's id."""
    with reading_project(backend, project_id) as (session, project):
        require_field(project, name)
        if Grouping(**project.pool.grouping).field == name:
            raise Conflict(f"The pool is grouped by {name!r}. Change the groups in Settings first.")
        having = session.scalars(select(ImageField.image_id).filter_by(project_id=project_id, name=name))
        emptied = {image_id: {name: ""} for image_id in having}
        for image_id, key, _value in name_values(session, TextName.project_id == project_id):
            if field_of(key) == name:
                emptied.setdefault(image_id, {})[key] = INHERITED
    import_id = store_import(backend, project_id, shortened(f"the deletion of {name}"), emptied)
    with changing_project(backend, project_id) as (session, project):
        _drop_unused(session, project, [name])
    return import_id


def count_replaced(session: Session, project: Project, by_image: ByImage) -> Counter[str]:
    """By field name: the images that have another value now."""
    replaced, rest = Counter[str](), iter(by_image)
    while some := list(islice(rest, _IMAGES_AT_ONCE)):
        for image_id, present in _present(session, project, some).items():
            fields = by_image[image_id]
            replaced.update(
                {field_of(key) for key, value in fields.items() if present.get(key, "") not in ("", value)}
            )
    return replaced


def store_uploaded(
    session: Session,
    project: Project,
    fields: Mapping[str, str],
    added: Collection[str],
    known: Collection[str],
) -> None:
    """Takes image ids. What an upload does to images that the pool had already counts as an import."""
    origin = "an upload with " + ", ".join(f"{name}={value}" for name, value in fields.items())
    store_own(session, project, origin, dict.fromkeys(added, fields), dict.fromkeys(known, fields))


def store_own(session: Session, project: Project, origin: str, added: ByImage, known: ByImage) -> None:
    """The same where each has fields of its own. `origin` names the import, which goes on over batches."""
    present, histories = _present(session, project, known), _histories(session, known)
    changed = {
        image_id: fields
        for image_id, fields in known.items()
        if histories[image_id] or any(value_of(present[image_id], name) != v for name, v in fields.items())
    }
    if changed:
        names = fields_named(changed.values())
        record = _open_import(
            session, project.id, shortened(origin), _digest(dict.fromkeys(names, origin)), names
        )
        _keep_replaced(session, project, record, changed)
    write_fields(session, project, {**added, **changed})


def withdraw_import(backend: Backend, import_id: str) -> None:
    """Imports can be undone in any order. Doing it twice changes nothing."""
    with backend.write() as session:
        record = existing(session.get(FieldImport, import_id), "import of fields", import_id)
        project = get_project(session, record.project_id, lock=True)
        if record.undone_at is None:
            with_names(project, record.field_names)  # a deleted field needs room to come back
            record.undone_at, record.undoing = now(), True


def restore_some_fields(backend: Backend, import_id: str) -> bool:
    """One short step after `withdraw_import`. False while more are left."""
    with backend.read() as session:
        project_id = session.get_one(FieldImport, import_id).project_id
    with backend.write(project_id) as session:
        project, record = get_project(session, project_id, lock=True), session.get_one(FieldImport, import_id)
        own = select(ReplacedFields.image_id).filter_by(import_id=import_id)
        image_ids = session.scalars(own.limit(_IMAGES_AT_ONCE)).all()
        by_image = {}
        for image_id, history in _histories(session, image_ids).items():
            [row] = [row for row in history if row.import_id == import_id]
            by_image[image_id] = _handed_on(row, history)
            session.delete(row)
        write_fields(session, project, by_image)
        if len(image_ids) == _IMAGES_AT_ONCE:
            return False
        if record.undoing:
            _drop_unused(session, project, record.field_names)
        record.undoing = False
        return True


def _digest(values: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _open_import(session: Session, project_id: str, name: str, digest: str, names: list[str]) -> FieldImport:
    """The same values as the last time continue that import, so one undo is enough."""
    standing = select(FieldImport).filter_by(project_id=project_id, undone_at=None)
    record = session.scalar(standing.order_by(FieldImport.id.desc()).limit(1))
    if record is None or record.digest != digest:
        session.add(record := FieldImport(project_id=project_id, name=name, digest=digest, field_names=names))
        session.flush()
    return record


def _present(session: Session, project: Project, image_ids: Collection[str]) -> dict[str, dict[str, str]]:
    present = fields_by_image(session, project, list(image_ids))
    for image_id, moment in session.execute(
        select(Image.id, Image.captured_at).where(Image.id.in_(image_ids))
    ):
        present[image_id][CAPTURED_AT] = moment or ""
    for image_id, key, value in (
        name_values(session, TextName.image_id.in_(image_ids)) if project.is_text else ()
    ):
        present[image_id][key] = value
    return present


def _histories(session: Session, image_ids: Collection[str]) -> defaultdict[str, list[ReplacedFields]]:
    """By image id, oldest first."""
    histories = defaultdict(list)
    rows = select(ReplacedFields).where(ReplacedFields.image_id.in_(image_ids))
    for row in session.scalars(rows.order_by(ReplacedFields.serial)):
        histories[row.image_id].append(row)
    return histories


def _keep_replaced(session: Session, project: Project, record: FieldImport, by_image: ByImage) -> None:
    """Also a value that stays the same: the undo of an earlier import must leave it alone."""
    present, histories = _present(session, project, by_image), _histories(session, by_image)
    for image_id, fields in by_image.items():
        before, history = {name: value_of(present[image_id], name) for name in fields}, histories[image_id]
        if own := next((row for row in history if row.import_id == record.id), None):
            own.before = before | own.before
        else:
            serial = history[-1].serial + 1 if history else 0
            session.add(ReplacedFields(image_id=image_id, serial=serial, import_id=record.id, before=before))
            record.image_count += 1


def _handed_on(row: ReplacedFields, history: list[ReplacedFields]) -> dict[str, str]:
    """The values to put back. One that a later import has replaced waits for the undo of that."""
    left = dict(row.before)
    for later in history[history.index(row) + 1 :]:
        later.before = {name: left.pop(name, value) for name, value in later.before.items()}
    return left


def _drop_unused(session: Session, project: Project, names: Collection[str]) -> None:
    project.pool.field_names = [
        name for name in project.pool.field_names if name not in names or _has_values(session, project, name)
    ]


def _has_values(session: Session, project: Project, name: str) -> bool:
    own = ImageField.project_id == project.id, ImageField.name == name
    return bool(session.scalar(select(exists().where(*own)))) or any(
        value and field_of(key) == name
        for _, key, value in name_values(session, TextName.project_id == project.id)
    )
