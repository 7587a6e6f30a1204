"""Real images that need no download: the handwritten digits that scikit-learn ships."""

import io
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@dataclass(frozen=True)
class Digit:
    file_name: str
    label: str
    png: bytes

    @property
    def part(self):
        return "files", (self.file_name, self.png, "image/png")


_dataset = cache(load_digits)


def digits(count, classes=NAMES, start=0):
    targets = enumerate(_dataset().target)
    wanted = ((index, NAMES[target]) for index, target in targets if NAMES[target] in classes)
    return [
        Digit(f"{index:04}.png", name, _png(index)) for index, name in islice(wanted, start, start + count)
    ]


def write_digits(folder, some):
    folder.mkdir(parents=True, exist_ok=True)
    for digit in some:
        (folder / digit.file_name).write_bytes(digit.png)
    return folder


def _png(index):
    ink = np.pad(_dataset().images[index], 1)
    small = Image.fromarray((255 - ink * (255 / 16)).astype(np.uint8))
    encoded = io.BytesIO()
    small.resize((80, 80), Image.Resampling.BICUBIC).save(encoded, "PNG")
    return encoded.getvalue()
