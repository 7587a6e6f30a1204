"""Adds and renames a project's classes."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from fewlabels_core.errors import Conflict, InvalidInput, LookAlike
from fewlabels_core.projects.class_keys import give_keys
from fewlabels_core.projects.revisions import setup_changed
from fewlabels_core.tables import LabelClass, Project, new_id
from fewlabels_core.taxonomy import JOINER
from fewlabels_core.text.look_alikes import read_as
from fewlabels_core.text.names import clean_name

MAX_CLASSES = 10_000
# Each label and prediction of a multi-label project holds a value for every class.
MAX_MULTI_LABEL_CLASSES = 1000


def add_classes(
    session: Session, project: Project, raw_names: Sequence[str], *, verbatim: bool = False
) -> list[LabelClass]:
    """Only `verbatim` lets a name look like another, as `Aa` does like `AA`."""
    names = [clean_name(name, "A class name") for name in raw_names]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidInput(f"The class {repeated[0]!r} is listed twice.")
    _refuse_taken(project.classes, names, verbatim)
    if len(project.all_classes) + len(names) > MAX_CLASSES:
        raise InvalidInput(f"A project can have at most {MAX_CLASSES:,} classes.")
    if project.is_multi_label:
        check_for_multi_label(names, len(project.all_classes) + len(names))
    added = [
        LabelClass(id=new_id(), name=name, position=position)
        for position, name in enumerate(names, start=len(project.all_classes))
    ]
    if added:
        project.all_classes.extend(added)
        give_keys(project, added)
        session.flush()
        setup_changed(session, project)
    return added


def ensure_classes(
    session: Session, project: Project, raw_names: Sequence[str], *, verbatim: bool = False
) -> dict[str, str]:
    """The class id for each name, after adding those that the project lacks."""
    names = {raw: clean_name(raw, "A class name") for raw in raw_names}
    known = {label_class.name for label_class in project.classes}
    lacking = [name for name in dict.fromkeys(names.values()) if name not in known]
    add_classes(session, project, lacking, verbatim=verbatim)
    ids = {label_class.name: label_class.id for label_class in project.classes}
    return {raw: ids[name] for raw, name in names.items()}


def unknown_to(project: Project, names: Iterable[str]) -> list[str]:
    """Those that no class has, in any spelling."""
    known = {read_as(named.name) for named in project.classes}
    return [name for name in names if read_as(name) not in known]


def rename_class(project: Project, label_class: LabelClass, raw_name: str, *, verbatim: bool = False) -> None:
    name = clean_name(raw_name, "A class name")
    if project.is_multi_label:
        check_for_multi_label([name])
    if name != label_class.name:
        others = [named for named in project.classes if named is not label_class]
        _refuse_taken(others, [name], verbatim or read_as(name) == read_as(label_class.name))
        label_class.name = name


def check_for_multi_label(names: Iterable[str], count: int = 0) -> None:
    if count > MAX_MULTI_LABEL_CLASSES:
        raise InvalidInput(f"A multi-label project can have at most {MAX_MULTI_LABEL_CLASSES:,} classes.")
    for name in names:
        if JOINER in name:
            raise InvalidInput(
                f"The class name {name!r} holds {JOINER!r}, which joins an image's classes in a multi-label "
                "project. Choose another name."
            )


def _refuse_taken(classes: Sequence[LabelClass], names: Sequence[str], verbatim: bool) -> None:
    if taken := {named.name for named in classes}.intersection(names):
        raise Conflict(f"This project already has a class named {min(taken)!r}.")
    if verbatim or not names:
        return
    known = {read_as(named.name): named.name for named in classes}
    for name in names:
        if (other := known.setdefault(read_as(name), name)) != name:
            cause = (
                f"The names {other!r} and {name!r} look alike."
                if other in names
                else f"This project already has a class named {other!r}, which {name!r} looks like."
            )
            raise LookAlike(f"{cause} Give `verbatim` if they are different classes.")
