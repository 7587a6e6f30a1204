"""What every kind of label file comes to."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fewlabels_core.taxonomy import JOINER

# `blank` gives no label, and `fault` is a row that cannot be understood.
EntryKind = Literal["class", "several", "none", "skip", "blank", "fault"]
FindText = Callable[[str], str | None]
SHA256 = re.compile(r"[0-9a-f]{64}", re.IGNORECASE)
# As `label_column`, it takes the class of an image's boxes for the image's.
BOXES = "boxes"
TAKES_ONE = "an image takes one; for more, make the project multi-label"
_LISTED_LABELS, _SHOWN_LETTERS = 8, 80
# In place of a hash.
UNKNOWN_TEXT = "unknown text"


class Entry(NamedTuple):
    row: int
    kind: EntryKind
    name: str = ""
    # The class, or for a fault its cause.
    label: str = ""
    sha256: str = ""
    is_machine: bool = False
    # From one of our exports, so the label is one class's exact name.
    is_ours: bool = False
    # The format has its own way to list labels, so a comma is part of this one's name.
    is_one_name: bool = False
    # "None of these" in a table that would look the same if someone had deleted the label.
    may_be_deleted: bool = False
    # Cameras, sites and the like, any of which may be a folder of the image.
    places: tuple[str, ...] = ()
    # Of the kind `several`.
    labels: tuple[str, ...] = ()
    # The classes that do not apply, if the row names them. It then says nothing of any other.
    absent: tuple[str, ...] | None = None
    # The classes that an export leaves open.
    unknown: tuple[str, ...] = ()
    # The annotator of a table's row, whose other rows may add labels. None if it lists them all.
    voice: str | None = None
    # If it is blank, then not because no class applies.
    is_unanswered: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """Of the classes that apply."""
        return (self.label,) if self.kind == "class" else self.labels

    def labeled(self, labels: Sequence[str]) -> "Entry":
        """With none, the entry stays as it is."""
        if len(labels) == 1 and labels[0] and not self.labels:  # nearly every row, and `_replace` is slow
            return Entry(self.row, "class", self.name, labels[0], *self[4:])
        distinct = tuple(dict.fromkeys(filter(None, labels)))
        if len(distinct) > 1:
            return self._replace(kind="several", label="", labels=distinct)
        return self._replace(kind="class", label=distinct[0], labels=()) if distinct else self

    def listing(self, labels: Sequence[str]) -> "Entry":
        """For a multi-label project, where the empty list says that no class applies."""
        return self.labeled(labels) if labels else self._replace(kind="none", may_be_deleted=False)

    def as_exported(self, unknown: str, answer: str) -> "Entry":
        """A row of a multi-label project's export, which may know of classes only that they do not apply."""
        entry = self._replace(unknown=tuple(filter(None, map(str.strip, unknown.split(JOINER)))))
        if entry.names or not entry.is_ours or answer.lower() == "class":
            return entry
        return entry._replace(kind="none", may_be_deleted=entry.may_be_deleted and not unknown)

    def faulty(self, cause: str) -> "Entry":
        return self._replace(kind="fault", label=cause)

    def only_boxes(self, can_take: bool = False) -> "Entry":
        advice = f"; give label_column={BOXES} to take their class" if can_take else ""
        return self.faulty(f"it has boxes or outlines, and no label for the whole image{advice}")


@dataclass(frozen=True)
class Hints:
    """What the user said about the file, and what the project knows that helps to find its columns."""

    file_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    verbatim: bool = False
    knows_image: Callable[[str], bool] = lambda _name: False
    knows_class: Callable[[str], bool] = lambda _name: False
    # Takes pairs of an image's name and a cell beside it.
    names_folders: Callable[[Iterable[tuple[str, str]]], bool] = lambda _pairs: False
    # Takes a column's title and a cell, and spells the cell as the pool spells such folders.
    as_folder: Callable[[str, str], str] = lambda _title, place: place
    is_multi_label: bool = False
    has_tree: bool = False
    # As the options of an import.
    complete: bool | None = None
    applies_column: str | None = None
    # Only in a text project: gives the hash of the pool's text that a cell repeats.
    find_text: FindText | None = None


@dataclass
class LabelFile:
    format: Literal[
        "csv", "xlsx", "jsonl", "json", "parquet",
        "label-studio", "coco", "cvat", "fiftyone", "sagemaker", "vertex",
    ]  # fmt: skip
    entries: Iterator[Entry]
    # How it was read, in sentences.
    notes: list[str] = field(default_factory=list)


def by_text(entry: Entry, text: str, hints: Hints) -> Entry:
    """For a row that repeats its text. A text that is like some name must not pass for that."""
    if entry.sha256 or not text or not hints.find_text:
        return entry._replace(name=entry.name or text[:_SHOWN_LETTERS])
    return entry._replace(name=text[:_SHOWN_LETTERS], sha256=hints.find_text(text) or UNKNOWN_TEXT)


def several(labels: Sequence[str]) -> str:
    return f"it has several labels ({', '.join(map(repr, labels[:_LISTED_LABELS]))})"


def unlabeled(row: int, name: str, sha256: str, source: str, answer: str) -> Entry:
    """What a row says without its label. `source` and `answer` count only beside a hash, as in an export."""
    source = source.lower() if sha256 else ""
    # Where the answer was a class, someone has deleted it since.
    is_none = source in ("person", "import") and answer.lower() in ("", "none")
    is_ours = source in ("person", "import", "model")
    return Entry(row, "none" if is_none else "blank", name, "", sha256.lower(), source == "model", is_ours)
