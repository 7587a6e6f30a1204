"""Numbers labels, so that an array can hold one for each image."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, marks_of, masks_of

# A lower code is a class's position, and a negative one is no label.
FIRST_SET = 2**14
Codes = NDArray[np.signedinteger[Any]]
Marks = NDArray[np.bool_]


class Codebook:
    """Its sets are kept as they were said, so a code outlasts changes to the classes. It only grows."""

    def __init__(self) -> None:
        self._sets: list[LabelSet] = []
        self._codes: dict[LabelSet, int] = {}

    def code(self, said: LabelSet) -> int:
        if said not in self._codes:
            self._sets.append(said)
            self._codes[said] = FIRST_SET + len(self._sets) - 1
        return self._codes[said]

    def stored(self, taxonomy: Taxonomy, class_id: str | None, multi_hot: str | None) -> int:
        """For a row of the labels. It is -1 for one that has neither."""
        if multi_hot:
            return self.code(LabelSet.parse(multi_hot))
        return taxonomy.positions[class_id] if class_id else -1

    def said(self, taxonomy: Taxonomy, code: int) -> LabelSet:
        if code >= FIRST_SET:
            return self._sets[code - FIRST_SET]
        return taxonomy.stored(taxonomy.rows[code].id, None) if code >= 0 else LabelSet()

    def label(self, taxonomy: Taxonomy, code: int) -> LabelSet:
        if 0 <= code < FIRST_SET:
            return taxonomy.label(taxonomy.rows[code].id)
        return taxonomy.today(self.said(taxonomy, code))

    def having(self, taxonomy: Taxonomy, codes: Codes, position: int) -> Marks:
        """Those with this class, or one below it."""
        if taxonomy.is_flat and not self._sets:
            is_it: Marks = codes == position
            return is_it
        wanted = taxonomy.with_merged(1 << position | taxonomy.below(position))
        by_set = [said.yes & wanted > 0 for said in self._sets]
        return _looked_up(codes, marks_of([wanted], len(taxonomy.rows))[0], by_set)

    def mapped(self, taxonomy: Taxonomy, codes: Codes, value: Callable[[LabelSet], int]) -> NDArray[np.int64]:
        """A value for each one's label. It is worked out once for each that occurs."""
        places = codes.clip(min=-1) + 1
        values = np.zeros(places.max(initial=0) + 1, np.int64)
        for place in np.flatnonzero(np.bincount(places)).tolist():
            values[place] = value(self.label(taxonomy, place - 1))
        found: NDArray[np.int64] = values[places]
        return found

    def read(self, taxonomy: Taxonomy, arrays: Mapping[str, NDArray[Any]], name: str = "classes") -> Codes:
        """The codes in a file, as this book's. A deleted class is no label."""
        codes = self.read_as_given(arrays, name)
        return np.where(codes < FIRST_SET, np.array(taxonomy.heirs).take(codes, mode="clip"), codes)

    def read_as_given(self, arrays: Mapping[str, NDArray[Any]], name: str = "classes") -> Codes:
        """The same, with the classes that the file names, whatever was merged since."""
        stored = (masks_of(np.unpackbits(arrays[f"sets.{part}"], 1) > 0) for part in LabelSet._fields)
        own = (
            [self.code(LabelSet(*said)) for said in zip(*stored, strict=True)] if "sets.yes" in arrays else []
        )
        codes: Codes = np.append(np.arange(FIRST_SET), np.array(own, np.int64))[arrays[name]]
        return codes

    def written(self, size: int, coded: Mapping[str, Codes]) -> dict[str, NDArray[Any]]:
        """For a file: these arrays, with the sets that they name. `size` counts the classes."""
        every = np.concatenate(list(coded.values()))
        used, firsts = np.unique(every[every >= FIRST_SET], return_index=True)
        if not len(used):
            return {name: codes.astype(np.int16) for name, codes in coded.items()}
        # In the order of their first use, so that the same labels make the same file.
        used, table = used[np.argsort(firsts)], np.arange(used.max() + 1, dtype=np.int32)
        table[used] = FIRST_SET + np.arange(len(used))
        masks = zip(*(self._sets[code - FIRST_SET] for code in used.tolist()), strict=True)
        sets = {
            f"sets.{part}": np.packbits(marks_of(own, size), 1)
            for part, own in zip(LabelSet._fields, masks, strict=True)
        }
        return {name: table[codes] for name, codes in coded.items()} | sets


def _looked_up(codes: Codes, by_class: Marks, by_set: list[bool]) -> Marks:
    # The last entries serve the negative codes.
    table = np.zeros(FIRST_SET + len(by_set) + 8, np.bool_)
    table[: len(by_class)], table[FIRST_SET:-8] = by_class, by_set
    return table[codes]
