"""A class's description and examples: which still hold, and what a merge and its undo do to them."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.errors import InvalidInput
from fewlabels_core.tables import ClassChange, Image, Label, LabelClass
from fewlabels_core.taxonomy import read_taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet

# Only a merge takes a class beyond these, so that it loses nothing.
MAX_EXAMPLES, MAX_DESCRIPTION = 8, 2000
_CLASSES_AT_ONCE = 500


def examples_of(
    session: Session, classes: Sequence[LabelClass], with_removed: bool = False
) -> dict[str, list[str]]:
    """By class id. A class keeps an example that was relabeled, and shows it again if that is undone."""
    shown = {named.id: list[str]() for named in classes}
    having = [named for named in classes if named.example_ids]
    if not having:
        return shown
    taxonomy = read_taxonomy(session, having[0].project_id)
    for start in range(0, len(having), _CLASSES_AT_ONCE):
        some = having[start : start + _CLASSES_AT_ONCE]
        images = select(Image.id, Image.state, Label.class_id, Label.multi_hot).outerjoin(Label)
        rows = session.execute(images.where(Image.id.in_({i for named in some for i in named.example_ids})))
        usable = [row for row in rows if with_removed or row.state != "removed"]
        answers = {
            row.id: taxonomy.label(row.class_id, row.multi_hot)
            for row in usable
            if row.state == "answered" or row.multi_hot
        }
        present = {row.id for row in usable}
        for named in some:
            shown[named.id] = [
                i
                for i in named.example_ids
                if i in present and not answers.get(i, LabelSet()).no >> named.position & 1
            ]
    return shown


def set_examples(session: Session, named: LabelClass, image_ids: Sequence[str]) -> None:
    wanted = list(dict.fromkeys(image_ids))
    if len(wanted) > max(MAX_EXAMPLES, len(named.example_ids)):
        raise InvalidInput(f"A class can have at most {MAX_EXAMPLES} examples. Drop one first.")
    own = select(Image.id).where(Image.project_id == named.project_id, Image.id.in_(wanted))
    if unknown := set(wanted) - set(session.scalars(own)):
        raise InvalidInput(f"example_ids: this project has no image {min(unknown)!r}.")
    new, named.example_ids = set(wanted) - set(named.example_ids), wanted
    if others := new - set(examples_of(session, [named], with_removed=True)[named.id]):
        raise InvalidInput(f"example_ids: the image {min(others)!r} has another label than {named.name!r}.")


def set_description(named: LabelClass, raw: str) -> None:
    if len(text := raw.strip()) > max(MAX_DESCRIPTION, len(named.description)):
        raise InvalidInput(f"description: at most {MAX_DESCRIPTION:,} characters, not {len(text):,}.")
    named.description = text


def hand_over(change: ClassChange, merged: LabelClass, into: LabelClass) -> None:
    change.added_example_ids = [i for i in merged.example_ids if i not in into.example_ids]
    into.example_ids = [*into.example_ids, *change.added_example_ids]
    into.description = (into.description + _passage(merged)).strip()


def take_back(chain: Sequence[ClassChange]) -> None:
    """From the first change's heir, from that one's heir, and so on. A passage that was edited stays."""
    passages = [_passage(link.retired) for link in chain]
    leaving = set(chain[0].added_example_ids)
    for link, passage in zip(chain, passages, strict=True):
        if (heir := link.into) is None:
            return
        if passage:
            left = "" if link is chain[0] else _passage(link.retired)
            text = f"\n\n{heir.description}\n".replace(f"{passage}\n", f"{left}\n", 1)
            heir.description = text.strip()
        leaving &= set(link.added_example_ids)
        heir.example_ids = [i for i in heir.example_ids if i not in leaving]
        link.added_example_ids = [i for i in link.added_example_ids if i not in leaving]


def _passage(merged: LabelClass) -> str:
    """Under its name, since it describes only a part of its heir."""
    return f"\n\n{merged.name}: {merged.description}" if merged.description else ""
