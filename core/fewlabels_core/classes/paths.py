"""Classes by their paths, such as `animal > bird > sparrow`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from sqlalchemy.orm import Session

from fewlabels_core.classes.parents import set_parents
from fewlabels_core.errors import InvalidInput
from fewlabels_core.projects.classes import add_classes
from fewlabels_core.tables import Project
from fewlabels_core.taxonomy import MAX_LEVELS, Taxonomy
from fewlabels_core.taxonomy.tree import NO_PARENT
from fewlabels_core.text.look_alikes import read_as, usual_spellings
from fewlabels_core.text.names import clean_name

# From the top down. An empty name is a gap: ranks that are not given.
ClassPath = tuple[str, ...]
# Each class's parent, by name.
Parents = Mapping[str, str | None]
# Not the sign in `size > 5 mm` or `>= 3`.
_ARROW = re.compile(r"(?<=[^\s<>=-])\s*+(?:-{0,2}>>?|[\u2192\u203a\u00bb]|::)(?!\s*+(?:=|[\d.]))\s*+(?=\S)")
_ANY_ARROW = re.compile(r"-{0,2}>>?|[\u2192\u203a\u00bb]|::")
_SLASH = re.compile(r"[/\\]")
_LISTED = 8


def has_arrow(text: str) -> bool:
    return "<" not in text and bool(_ARROW.search(text))


def split_path(text: str, at_slashes: bool) -> ClassPath:
    if has_arrow(text):
        return tuple(filter(None, (part.strip() for part in _ANY_ARROW.split(text))))
    parts = _SLASH.split(text) if at_slashes and text.strip().lower() != "n/a" else [text]
    return tuple(filter(None, map(str.strip, parts))) or (text,)


def split_paths(texts: Sequence[str], known: Parents) -> list[ClassPath]:
    """Where any has an arrow, a slash is part of a name. So it is in the name of a class that exists."""
    at_slashes = not any(map(has_arrow, texts))
    return [(text,) if text.strip() in known else split_path(text, at_slashes) for text in texts]


def parents_in(taxonomy: Taxonomy) -> dict[str, str | None]:
    return {
        row.name: None if parent == NO_PARENT else taxonomy.rows[parent].name
        for row, parent in zip(taxonomy.rows, taxonomy.parents, strict=True)
        if not row.retired
    }


class Arrangement:
    """The tree that these paths make of the known classes. Nothing is written.

    A path may begin at any level. A name below several parents is a class under each, as in `other (bird)`.
    """

    def __init__(self, known: Parents, paths: Iterable[ClassPath], verbatim: bool = False) -> None:
        self.known, self.parents, self._key = known, dict(known), str if verbatim else read_as
        given = list(dict.fromkeys(paths))
        counts = Counter(name for path in given for name in path if name and name not in known)
        self._spellings = {} if verbatim else usual_spellings(counts)
        self._names = {self._key(name): name for name in known}
        self._placed: dict[ClassPath, str] = {}
        self._namesakes: dict[str, None] = {}
        distinct = [self._without_repeats(path) for path in given]
        self._above: dict[str, dict[str, str]] = defaultdict(dict)
        for parent, name in (pair for path in distinct for pair in pairwise(path) if all(pair)):
            self._above[self._key(name)].setdefault(self._key(parent), parent)
        self._alone = {self._key(path[0]) for path in distinct if len(path) == 1}
        self._homes: dict[str, set[ClassPath]] = defaultdict(set)
        for path in distinct:
            with suppress(InvalidInput):  # `place` tells of it
                keys = tuple(map(self._key, self._from_the_top(path)))
                for depth in range(keys.index("") if "" in keys else len(keys)):
                    self._homes[keys[depth]].add(keys[:depth])
        # Whole paths first, so that they can fill the gaps in others.
        for path in sorted(distinct, key=lambda path: path.count("")):
            with suppress(InvalidInput):
                self.place(path)

    @property
    def added(self) -> list[str]:
        return [name for name in self.parents if name not in self.known]

    @property
    def moved(self) -> list[str]:
        """The known classes that get a parent."""
        return [name for name, parent in self.known.items() if self.parents[name] != parent]

    def place(self, path: ClassPath) -> str:
        """The name of its last class. A path that is refused leaves nothing behind."""
        if (path := self._without_repeats(path)) not in self._placed:
            changes: dict[str, str | None] = {}
            parent, after_gap = None, False
            for name in self._from_the_top(path):
                if name:
                    parent = self._class_below(parent, clean_name(name, "A class name"), after_gap, changes)
                after_gap = not name
            if parent is None:
                raise InvalidInput("A class name cannot be empty.")
            if len(list(self._lineage(parent, changes))) > MAX_LEVELS:
                raise InvalidInput(f"The class {parent!r} would lie over {MAX_LEVELS} levels deep.")
            self.parents |= changes
            self._names |= {self._key(name): name for name in changes}
            self._placed[path] = parent
        return self._placed[path]

    def notes(self) -> list[str]:
        namesakes = [name for name in self._namesakes if name in self.parents]
        both = [name for name in self.added if self.parents[name] and self._key(name) in self._alone]
        notes = {
            "A name below several parents is a class under each": namesakes,
            "These stand both alone and below a parent, and are one class each": both,
        }
        return [f"{text}: {_listed(names)}." for text, names in notes.items() if names]

    def _without_repeats(self, path: ClassPath) -> ClassPath:
        """Tables repeat a name in the ranks below it where they know no more."""
        kept: list[str] = []
        for name in (self._spellings.get(typed, typed) for typed in path):
            last = next(filter(None, reversed(kept)), "")
            if self._key(name) != self._key(last):
                kept.append(name)
        while kept and not kept[-1]:
            kept.pop()
        return tuple(kept)

    def _from_the_top(self, path: ClassPath) -> ClassPath:
        while path and len(path) <= 4 * MAX_LEVELS:
            keys = [self._key(name) for name in path if name]
            if len(set(keys)) < len(keys):
                raise _cycle([name for name in path if name][::-1])
            if len(above := self._above.get(keys[0], {})) != 1:
                break
            path = (*above.values(), *path)
        return path

    def _class_below(
        self, parent: str | None, name: str, after_gap: bool, changes: dict[str, str | None]
    ) -> str:
        found = self._find(name)
        if parent is not None:
            qualified = f"{name} ({parent})"
            for own in filter(None, (self._find(qualified), found)):
                if self.parents[own] == parent or (after_gap and parent in self._lineage(own, changes)):
                    return own
            if len(self._homes[self._key(name)]) > 1 or (after_gap and self._is_taken(found)):
                name = clean_name(qualified, "A class name")
                found, self._namesakes[name] = self._find(name), None
        if found is None:
            changes[name] = parent
            return name
        if parent is not None:
            if (standing := self.parents[found]) is not None:
                raise InvalidInput(
                    f"The class {found!r} lies below {standing!r}, and a path puts it below {parent!r}. "
                    f"Move it first, or give the other class a name of its own, such as {qualified!r}."
                )
            if found in (above := list(self._lineage(parent, changes))):
                raise _cycle([found, *above[: above.index(found) + 1]])
            changes[found] = parent
        return found

    def _is_taken(self, name: str | None) -> bool:
        """By another of these paths."""
        return name is not None and name not in self.known and self.parents[name] is not None

    def _find(self, name: str) -> str | None:
        return name if name in self.parents else self._names.get(self._key(name))

    def _lineage(self, name: str | None, changes: Parents) -> Iterator[str]:
        """The class, and then its ancestors."""
        while name is not None:
            yield name
            name = changes[name] if name in changes else self.parents[name]


def arrange(session: Session, project: Project, parents: Parents) -> None:
    """Adds the classes that the project lacks, and gives all their parents. An error must roll back."""
    before = parents_in(Taxonomy.of(project))
    add_classes(session, project, [name for name in parents if name not in before], verbatim=True)
    ids = {named.name: named.id for named in project.classes}
    moves = {ids[name]: ids[parent] for name, parent in parents.items() if parent and not before.get(name)}
    if moves:
        set_parents(session, project, moves)


def _cycle(names: Sequence[str]) -> InvalidInput:
    return InvalidInput(f"The parents would form a cycle: {' under '.join(map(repr, names))}.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:_LISTED])) + " and more" * (len(names) > _LISTED)
