"""An answer as it is given, and as the log takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.labels.deciding import Decider
from fewlabels_core.tables.labels import AnswerKind
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, mask_of


@dataclass(frozen=True)
class Answer:
    image_id: str
    kind: AnswerKind = "class"
    class_id: str | None = None
    # What a retraction takes back, if not its user's latest answer.
    event: int | None = None
    # Or the idempotency key of the batch that holds it.
    undoes: str | None = None
    # In place of `class_id`: all that apply. With the absent ones, any other class stays as it is.
    class_ids: Sequence[str] | None = None
    absent_class_ids: Sequence[str] | None = None

    @classmethod
    def saying(cls, image_id: str, label: LabelSet, taxonomy: Taxonomy) -> "Answer":
        absent = taxonomy.all_ids(label.no) if taxonomy.is_multi_label else None
        return cls(image_id, class_ids=taxonomy.ids(label), absent_class_ids=absent)

    @property
    def present(self) -> Sequence[str]:
        return self.class_ids or (() if self.class_id is None else (self.class_id,))


class Logged(NamedTuple):
    kind: str
    class_id: str | None = None
    multi_hot: str | None = None


def as_logged(answer: Answer, decider: Decider) -> Logged:
    """Raises InvalidInput for what the project's task does not take."""
    if answer.kind == "skip":
        return Logged("skip")
    if decider.is_multi_label:
        return _as_multi_hot(answer, decider.taxonomy)
    if answer.absent_class_ids is not None:
        raise InvalidInput("Only a multi-label project takes absent_class_ids. Nothing was saved.")
    if len(present := set(answer.present)) > 1:
        raise InvalidInput(
            f"This project is single-label, and an image was given {len(present)} classes. Give it one, or "
            "change the project's task to multi-label. Nothing was saved."
        )
    return Logged("class", *present) if present else Logged("none")


def _as_multi_hot(answer: Answer, taxonomy: Taxonomy) -> Logged:
    for class_id in (*answer.present, *(answer.absent_class_ids or ())):
        if class_id not in taxonomy.positions:
            raise no_such_class(class_id)
    present = [taxonomy.positions[class_id] for class_id in answer.present]
    if deleted := [position for position in present if taxonomy.heirs[position] < 0]:
        raise was_deleted(taxonomy.rows[deleted[0]].name)
    said = taxonomy.whole(present)
    if answer.absent_class_ids is not None:
        absent = mask_of(taxonomy.positions[class_id] for class_id in answer.absent_class_ids)
        if both := taxonomy.names(LabelSet(said.yes & absent)):
            raise InvalidInput(
                f"An answer says that {both[0]!r} applies, and that it does not. Nothing was saved."
            )
        said = taxonomy.folded(LabelSet(said.yes, taxonomy.with_merged(absent)))
    if not said.known:
        raise InvalidInput("An answer speaks of no class that the project has. Nothing was saved.")
    if taxonomy.is_whole(said):
        return Logged("class" if said.yes else "none", None, taxonomy.multi_hot(said))
    # Its length tells which classes there were, so that a later one reopens no image.
    return Logged("partial", None, taxonomy.multi_hot(said).ljust(len(taxonomy.rows), "?"))


def no_such_class(class_id: str) -> InvalidInput:
    return InvalidInput(f"This project has no class with the id {class_id!r}. Nothing was saved.")


def was_deleted(name: str) -> InvalidInput:
    return InvalidInput(f"The class {name!r} was deleted. Nothing was saved.")
