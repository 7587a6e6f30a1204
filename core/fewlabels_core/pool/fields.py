"""Checking and storing the user's own fields."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.media.capture_times import iso_time
from fewlabels_core.pool.groups.setting import request_grouping
from fewlabels_core.pool.name_fields import fields_named, write_name_values
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import Image, ImageField, Project
from fewlabels_core.text.names import MAX_NAME_LENGTH, clean_name

MAX_FIELDS = 32
# Names where images come from, such as a camera or a style.
DOMAIN = "domain"
# Setting it replaces the time from the file.
CAPTURED_AT = "captured_at"
# The columns of exports.
RESERVED = (
    *("file_name", "label", "source", "confidence", "sha256", "answer", "annotator", "answered_at"),
    *("picked_by", "suggestion", "model_version", "certificate_id", "imported_from", "original_path"),
    *("label_index", "group", "image", "suggested_outcome"),
)


def field_name(raw: str) -> str:
    name = clean_name(raw, "A field's name")
    if name.lower() in RESERVED or name.endswith("file_name"):
        raise InvalidInput(f"A field cannot be named {name!r}: exports have such a column of their own.")
    if "=" in name:
        raise InvalidInput(f"A field's name cannot hold '=': {name!r}.")
    # The two names with a meaning keep it in a spreadsheet's spelling.
    plain = name.lower().replace(" ", "_")
    return plain if plain in (DOMAIN, CAPTURED_AT) else name


def field_value(name: str, raw: str) -> str:
    """Empty takes the field away."""
    value = unicodedata.normalize("NFC", " ".join(raw.split()))
    if len(value) > MAX_NAME_LENGTH or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in value):
        raise InvalidInput(
            f"The {name} can have at most {MAX_NAME_LENGTH} characters, all of them printable."
        )
    if name != CAPTURED_AT or not value:
        return value
    if (moment := iso_time(value)) is None:
        raise InvalidInput(f"{CAPTURED_AT} must be written like 2026-05-31 06:30:00, not {value!r}.")
    return moment


def parsed_fields(pairs: Iterable[str]) -> dict[str, str]:
    fields = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"field: {pair!r} is not NAME=VALUE.")
        name = field_name(name)
        fields[name] = field_value(name, value)
    return fields


def with_names(project: Project, names: Iterable[str]) -> list[str]:
    every = [name for name in dict.fromkeys([*project.pool.field_names, *names]) if name != CAPTURED_AT]
    if len(every) > MAX_FIELDS:
        raise InvalidInput(
            f"A project can have at most {MAX_FIELDS} fields, and this would make {len(every)}."
        )
    return every


def write_fields(session: Session, project: Project, by_image: Mapping[str, Mapping[str, str]]) -> None:
    """Takes checked fields by image id. Those not named stay."""
    names = fields_named(by_image.values())
    project.pool.field_names = with_names(project, names)
    write_name_values(session, by_image)
    numbers = dict(session.execute(select(Image.id, Image.number).where(Image.id.in_(by_image))).all())
    for name in names:
        values = {image_id: fields[name] for image_id, fields in by_image.items() if name in fields}
        if not values:
            continue
        if name == CAPTURED_AT:
            session.execute(update(Image), [{"id": i, name: value or None} for i, value in values.items()])
        else:
            session.execute(
                delete(ImageField).where(ImageField.image_id.in_(values), ImageField.name == name)
            )
            own = {"project_id": project.id, "name": name}
            if rows := [
                own | {"image_id": i, "number": numbers[i], "value": v} for i, v in values.items() if v
            ]:
                session.execute(insert(ImageField), rows)
        if name == DOMAIN:
            setup_changed(session, project)  # so that the pool is checked for drift again
        request_grouping(session, project, "time" if name == CAPTURED_AT else "field")


def fields_by_image(
    session: Session, project: Project, image_ids: Sequence[str]
) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {image_id: {} for image_id in image_ids}
    if project.pool.field_names:
        rows = select(ImageField.image_id, ImageField.name, ImageField.value)
        for image_id, name, value in session.execute(rows.where(ImageField.image_id.in_(image_ids))):
            found[image_id][name] = value
    return found


def values_by_number(session: Session, project: Project, name: str) -> dict[int, str]:
    own = select(ImageField.number, ImageField.value).filter_by(project_id=project.id, name=name)
    return dict(session.execute(own).all())


def require_field(project: Project, name: str) -> None:
    if name not in project.pool.field_names:
        known = ", ".join(map(repr, project.pool.field_names)) or "none"
        raise InvalidInput(f"This project has no field {name!r}. It has: {known}.")
