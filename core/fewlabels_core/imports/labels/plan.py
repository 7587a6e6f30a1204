"""What a label file would change, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from fewlabels_core.imports.formats.entries import Entry
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet


@dataclass(frozen=True)
class ImportOptions:
    file_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    # None: only if the project has no classes.
    create_classes: bool | None = None
    overwrite: bool = False
    machine_labels: bool = False
    verbatim: bool = False
    ignore_folders: bool = False
    # Whether what an image's rows leave out does not apply. None: only among the classes in the file.
    complete: bool | None = None
    empty_is_none: bool = False
    applies_column: str | None = None


class Problem(NamedTuple):
    row: int
    name: str
    reason: str


class Claim(NamedTuple):
    """An entry with its image found, and its labels spelled as the classes are."""

    entry: Entry
    image_id: str
    is_exact: bool
    # Only in a multi-label project, by the positions in the plan's taxonomy.
    said: LabelSet = LabelSet()
    # Whether the image has classes that are still unknown afterwards.
    is_partial: bool = False

    @property
    def answer(self) -> tuple[str, str]:
        return self.entry.kind, self.entry.label

    @property
    def may_be_cleared(self) -> bool:
        return self.entry.kind == "none" and self.entry.may_be_deleted


@dataclass
class Plan:
    format: str
    notes: list[str]
    # The project's classes, with those that the file would add.
    taxonomy: Taxonomy
    claims: list[Claim] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Of rows that change nothing: `blank` and `unchanged`.
    counts: Counter[str] = field(default_factory=Counter)
    new_classes: list[str] = field(default_factory=list)
    # The parents that new classes, and known ones of the top level, get.
    parents: dict[str, str] = field(default_factory=dict)
    # The options that would settle some of the problems, or what the notes leave open.
    remedies: set[str] = field(default_factory=set)

    def refuse(self, entry: Entry, reason: str, remedy: str | None = None) -> None:
        self.remedies.update(filter(None, [remedy]))
        self.problems.append(Problem(entry.row, entry.name or entry.sha256, reason))
