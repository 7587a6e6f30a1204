"""Finds the class that a label file means."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from fewlabels_core.classes.paths import Arrangement, ClassPath, Parents
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.cells import Lineage
from fewlabels_core.imports.formats.entries import TAKES_ONE, Entry, several
from fewlabels_core.imports.labels.label_paths import paths_among
from fewlabels_core.imports.labels.several import Lists
from fewlabels_core.text.choices import NeedsChoice
from fewlabels_core.text.look_alikes import is_one_letter, likeness, tidy, usual_spellings
from fewlabels_core.text.names import MAX_NAME_LENGTH, clean_name

_LISTED = 8
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|(DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC|WERT|BEZUG)!|NAME\?)")


class ClassNames:
    """The project's."""

    def __init__(self, parents: Parents) -> None:
        self.parents, self.names = parents, list(parents)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            self._alike[likeness(name)].append(name)

    def knows(self, label: str) -> bool:
        return bool(self.like(label))

    def like(self, label: str) -> list[str]:
        return self._alike.get(likeness(label[: 2 * MAX_NAME_LENGTH]), [])


class FileClasses:
    def __init__(
        self,
        classes: ClassNames,
        entries: Sequence[Entry],
        spellings: Callable[[str], list[str]],
        may_create: bool,
        verbatim: bool,
        are_cells: bool,
    ) -> None:
        """Only cells can list several labels in one text. Other formats have a way of their own."""
        self._classes, self._spellings = classes, spellings
        self._may_create, self._verbatim, self._are_cells = may_create, verbatim, are_cells
        written, ours = Counter(label for entry in entries for label in entry.names), set[str]()
        for entry in entries:
            if entry.absent:
                written.update(entry.absent)
            if entry.is_ours:
                ours.update(entry.names, entry.unknown, entry.absent or ())
        self._paths: dict[str, ClassPath] = {
            label: label.path for label in written if isinstance(label, Lineage)
        }
        counts = Counter[str]()
        for label, count in written.items():
            if label not in self._paths:
                counts[spellings(label)[0][: 2 * MAX_NAME_LENGTH]] += count
        self._labels = counts.keys()
        self._exact = ClassNames(dict.fromkeys(spellings(label)[0] for label in ours))
        self._usual, self._lists = usual_spellings(counts), Lists(counts, classes.knows)
        self._found: dict[tuple[str, bool, bool], str] = {}
        typed = [label for label in written if not (verbatim or label in ours or label in self._paths)]
        self._paths |= paths_among(typed, classes.parents)
        self._tree = Arrangement(classes.parents, self._paths.values(), verbatim) if self._paths else None
        self._has_tree = any(self.parents.values())

    @property
    def parents(self) -> Parents:
        """Of the project's classes, and of those that the file's paths would add."""
        return self._tree.parents if self._tree and self._may_create else self._classes.parents

    def find(self, entry: Entry) -> str:
        """Its one class. A parent that is listed beside its child goes without saying."""
        if entry.kind == "several":
            if (finest := self._finest(entry.labels, entry.is_ours)) is None:
                raise InvalidInput(f"{several(entry.labels)}; {TAKES_ONE}")
            return finest
        return self.named(entry.label, entry.is_ours, self._are_cells and not entry.is_one_name)

    def named(self, label: str, is_ours: bool, may_list: bool = False) -> str:
        """An existing class's name, or a new one's."""
        if self._tree and (path := self._paths.get(label)):
            if not self._may_create and self._tree.place(path) not in self._classes.parents:
                raise InvalidInput(f"unknown class {label!r}; {self._advice(label)}")
            return self._tree.place(path)
        if (key := (label, is_ours or self._verbatim, may_list)) not in self._found:
            name = self._find(*key)
            self._found[key] = self._tree.place((name,)) if self._tree and self._may_create else name
        return self._found[key]

    def _finest(self, labels: Sequence[str], is_ours: bool) -> str | None:
        """The one that lies below all the others."""
        with suppress(InvalidInput):
            names = {self.named(label, is_ours) for label in labels if self._has_tree}
            for name in names:
                lineage = [name]
                while parent := self.parents.get(lineage[-1]):
                    lineage.append(parent)
                if names <= set(lineage):
                    return name
        return None

    def notes(self) -> list[str]:
        """Of what was not taken as it is written."""
        typed = {
            self._spellings(text)[0]: name for (text, exact, _), name in self._found.items() if not exact
        }
        merged = sorted(f"{label!r} as {name!r}" for label, name in typed.items() if tidy(label) != name)
        more = " and more" * (len(merged) > _LISTED)
        notes = [f"Read {', '.join(merged[:_LISTED])}{more}."] if merged else []
        if self._tree:
            notes.append(
                f"Labels such as {next(iter(self._paths))!r} are read as paths in a tree of classes."
            )
        return notes + (self._tree.notes() if self._tree and self._may_create else [])

    def _find(self, label: str, is_exact: bool, may_list: bool) -> str:
        spellings = self._spellings(label)
        is_list = may_list and not is_exact and not any(map(self._classes.knows, spellings))
        if is_list and (parts := self._lists.parts(spellings[0][: 2 * MAX_NAME_LENGTH])):
            if finest := self._finest(parts, is_exact):
                return finest
            advice = "if that is one class, add it to the project, or choose to take names verbatim"
            raise NeedsChoice(f"{several(parts)}, and {TAKES_ONE}; {advice}", "verbatim", ())
        names = [clean_name(spelling, "a class name") for spelling in spellings]
        for name in names:
            if name in self._classes.like(name):
                return name
        for name in names:
            alike = self._classes.like(name)
            # A file with both a and A may mean two classes.
            if self._may_create and (is_exact or is_one_letter(name)) and not self._labels.isdisjoint(alike):
                break
            if len(alike) > 1:
                raise InvalidInput(f"ambiguous class: {name!r} could be {' or '.join(map(repr, alike))}")
            if alike:
                return alike[0]
        if not is_exact and _SPREADSHEET_ERROR.fullmatch(names[0]):
            raise InvalidInput(f"its label is the spreadsheet's error {names[0]}")
        if not self._may_create:
            raise InvalidInput(f"unknown class {names[0]!r}; {self._advice(names[0])}")
        if is_exact or names[0] in (exported := self._exact.like(names[0])):
            return names[0]
        if len(exported) == 1 and not is_one_letter(names[0]):
            return exported[0]
        return clean_name(self._usual.get(spellings[0], names[0]), "a class name")

    def _advice(self, label: str) -> str:
        number, names = _as_number(label), self._classes.names
        if same := [name for name in names if number is not None and _as_number(name) == number]:
            return f"a spreadsheet may have made it from {same[0]!r}: format the column as text"
        if not names or len(names) > _LISTED:
            return "correct it, or let the import add classes"
        return f"use {', '.join(map(repr, names))}, or let the import add classes"


def _as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None
