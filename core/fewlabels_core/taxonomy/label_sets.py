"""What is known of each class for one image: yes, no, or nothing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_YES, _NO = str.maketrans("?", "0"), str.maketrans("01?", "100")
_FROM_DIGITS = str.maketrans("012", "?01")


class LabelSet(NamedTuple):
    """Bit masks, by class position. A class in neither is unknown, which is never taken for no."""

    yes: int = 0
    no: int = 0

    @classmethod
    def parse(cls, multi_hot: str) -> "LabelSet":
        digits = multi_hot[::-1] or "?"
        return cls(int(digits.translate(_YES), 2), int(digits.translate(_NO), 2))

    @property
    def multi_hot(self) -> str:
        """As it is stored: 1, 0 or ? for each class. Those beyond its end are unknown."""
        # Read as hexadecimal, each bit has a digit of its own.
        spread = 2 * int(f"{self.yes:b}", 16) + int(f"{self.no:b}", 16)
        return f"{spread:x}"[::-1].translate(_FROM_DIGITS)

    @property
    def known(self) -> int:
        return self.yes | self.no

    def only(self, classes: int) -> "LabelSet":
        return LabelSet(self.yes & classes, self.no & classes)

    def overlaid(self, later: "LabelSet") -> "LabelSet":
        return LabelSet(self.yes & ~later.no | later.yes, self.no & ~later.yes | later.no)

    def clashes(self, other: "LabelSet") -> int:
        """The classes on which the two disagree."""
        return self.yes & other.no | self.no & other.yes


def mask_of(positions: Iterable[int]) -> int:
    return sum(1 << int(position) for position in set(positions))


def positions_in(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def masks_of(marks: NDArray[np.bool_]) -> list[int]:
    """One for each row of [items, classes]."""
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(marks, 1, bitorder="little")]


def marks_of(masks: Iterable[int], size: int) -> NDArray[np.bool_]:
    """The reverse of `masks_of`."""
    width = size // 8 + 1
    packed = np.frombuffer(b"".join(mask.to_bytes(width, "little") for mask in masks), np.uint8)
    return np.unpackbits(packed.reshape(-1, width), 1, size, "little").view(np.bool_)
