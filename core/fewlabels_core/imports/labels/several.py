"""Tells a cell with several labels from one name that holds a slash or a space."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from fewlabels_core.classes.paths import has_arrow
from fewlabels_core.imports.formats.cells import NUMBER
from fewlabels_core.text.look_alikes import likeness

# Nothing tells `cat, dog` from `Fox, red`, so the user is asked about every comma.
_SEPARATOR = re.compile(r"[,|;\n\r\t\uff0c\u3001\uff1b\uff5c]")
_PIPE, _BAR = re.compile(r"[|\uff5c]"), re.compile(r"[|;\n\r\t\uff1b\uff5c]")
_COMMA = re.compile(r"[,\uff0c\u3001]")
# Many names hold these.
_SIGN = re.compile(r"(?<=\w\w) ?[/+&] ?(?=\w\w)")
_JOINERS = (re.compile(r"[/+&\u30fb]| and | or "), re.compile(r"\s"))
# 1,5 or 1,000, and 2,4-D or spike(s,t).
_INSIDE_A_NAME = re.compile(r"(?<=\d),(?=\d)|(?<=\()[^()]*+(?=\))")


class Lists:
    def __init__(self, labels: Iterable[str], is_class: Callable[[str], bool]) -> None:
        """`labels` are all those of the file, which show what stands by itself."""
        self._is_class, self._alone = is_class, set(map(likeness, labels))

    def parts(self, label: str) -> list[str]:
        """Empty if it is one name."""
        is_numbers = all(map(str.isdecimal, numbers := re.split(r"[,\s]+", label))) and len(numbers) > 1
        if is_numbers and (not NUMBER.fullmatch(label) or any(map(self._stands_alone, numbers))):
            return numbers
        parts = _parts(_SEPARATOR, _INSIDE_A_NAME.sub("_", label))
        if len(parts) > 1 and all(re.match(r"['\"(\[{]?\w", part) for part in parts):
            return _parts(_SEPARATOR, label)
        if len(parts := _parts(_SIGN, label)) > 1 and any(map(self._stands_alone, parts)):
            return parts
        splits = (_parts(separator, label) for separator in _JOINERS)
        return next((parts for parts in splits if len(parts) > 1 and all(map(self._stands_alone, parts))), [])

    def _stands_alone(self, name: str) -> bool:
        return likeness(name) in self._alone or self._is_class(name)


def _parts(separator: re.Pattern[str], label: str) -> list[str]:
    return [part for part in map(str.strip, separator.split(label)) if part]


class Splitter:
    """For a multi-label project. A file with bars or semicolons may have commas and spaces in its names."""

    def __init__(self, cells: Collection[str], is_class: Callable[[str], bool]) -> None:
        self._is_class, self.notes = is_class, list[str]()
        unknown = [cell for cell in cells if not is_class(cell)]
        self._has_bars = any(_BAR.search(cell) for cell in unknown)
        self._has_separators = any(_SEPARATOR.search(_masked(cell)) for cell in unknown)
        self._alone = {likeness(part) for cell in cells for part in _parts(_BAR, cell)}
        self._has_spaces = not self._has_separators and any(
            len(words := cell.split()) > 1 and all(map(self._stands_alone, words)) for cell in unknown
        )

    def labels(self, cell: str) -> list[str]:
        if self._is_class(cell):
            return [cell]
        for separator in (_PIPE, _BAR):
            if (parts := _parts(separator, cell)) != [cell]:
                return [label for part in parts for label in self.labels(part)]
        parts = self._at_commas(cell)
        if len(parts) > 1:
            return parts if not self._has_bars or all(map(self._stands_alone, parts)) else [cell]
        for separator in _JOINERS:
            if len(parts := _parts(separator, cell)) > 1 and self._are_labels(parts):
                return self._noted(cell, parts)
        words = cell.split()
        is_list = all(map(str.isdecimal, words)) or (self._has_spaces and any(map(self._stands_alone, words)))
        return (
            self._noted(cell, words)
            if is_list and len(words) > 1 and not has_arrow(cell)
            else [cell.strip(", ")]
        )

    def _noted(self, cell: str, parts: list[str]) -> list[str]:
        self.notes = self.notes or [f"Cells such as {cell!r} are read as several labels."]
        return parts

    def _at_commas(self, cell: str) -> list[str]:
        is_numbers = all(map(str.isdecimal, re.split(r"[,\s]+", cell)))
        commas = [found.start() for found in _COMMA.finditer(cell if is_numbers else _masked(cell))]
        parts: list[str] = []
        for start, end in pairwise([-1, *commas, len(cell)]):
            part = cell[start + 1 : end]
            if parts and self._is_class(whole := f"{parts[-1]},{part}".strip()):
                parts[-1] = whole
            elif part.strip():
                parts.append(part.strip())
        return parts

    def _are_labels(self, parts: list[str]) -> bool:
        return all(map(self._is_class if self._has_separators else self._stands_alone, parts))

    def _stands_alone(self, name: str) -> bool:
        return likeness(name) in self._alone or self._is_class(name)


def _masked(cell: str) -> str:
    return _INSIDE_A_NAME.sub(lambda found: "_" * len(found[0]), cell)
