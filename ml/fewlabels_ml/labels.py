from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Labels:
    """The pool's rows that have a class, in the order that they got it."""

    rows: NDArray[np.int64]
    classes: NDArray[np.int64]
    class_count: int

    def __post_init__(self) -> None:
        if len(self.rows) != len(self.classes):
            raise ValueError(f"there are {len(self.rows)} rows but {len(self.classes)} classes")
        if len(self.classes) and not 0 <= self.classes.min() <= self.classes.max() < self.class_count:
            raise ValueError(f"classes must be numbered from 0 to {self.class_count - 1}")
