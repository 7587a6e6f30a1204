"""The values that a repeated text has under its later names. Imports and their undoing treat them as fields.

Such a value has the key FIELD=NAME, which is no field's name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from fewlabels_core.tables import Image, TextName

# In place of a value: the name has whatever the text has. No value holds a line break.
INHERITED = "\n"


def name_key(field: str, name: str) -> str:
    return f"{field}={name}"


def field_of(key: str) -> str:
    return key.partition("=")[0]


def value_of(values: Mapping[str, str], key: str) -> str:
    return values.get(key, INHERITED if "=" in key else "")


def repeated_names(session: Session, project_id: str) -> dict[str, list[str]]:
    """By image id, of the texts that have several. The first name comes first."""
    later = select(Image.id, Image.name, TextName.path).join(TextName, TextName.image_id == Image.id)
    later = later.where(TextName.project_id == project_id, TextName.path != Image.name)
    names: dict[str, list[str]] = {}
    for image_id, first, name in session.execute(later):
        names.setdefault(image_id, [first]).append(name)
    return names


def name_values(session: Session, among: ColumnElement[bool]) -> Iterator[tuple[str, str, str]]:
    """The image id, the key and the value. `among` is a condition on `TextName`."""
    rows = select(TextName.image_id, TextName.path, TextName.fields).where(
        among, TextName.fields.is_not(None)
    )
    for image_id, name, fields in session.execute(rows).all():
        yield from ((image_id, name_key(field, name), value) for field, value in (fields or {}).items())


def write_name_values(session: Session, by_image: Mapping[str, Mapping[str, str]]) -> None:
    given = defaultdict[tuple[str, str], dict[str, str]](dict)
    for image_id, values in by_image.items():
        for key in filter(lambda key: "=" in key, values):
            field, _, name = key.partition("=")
            given[image_id, name][field] = values[key]
    ids = {image_id for image_id, _ in given}
    for row in session.scalars(select(TextName).where(TextName.image_id.in_(ids))).all() if ids else ():
        if changes := given.get((row.image_id, row.path)):
            merged = (row.fields or {}) | changes
            row.fields = {field: value for field, value in merged.items() if value != INHERITED}


def fields_named(by_image: Collection[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(field_of(key) for values in by_image for key in values))
