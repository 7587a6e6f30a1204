"""A project's labeled images or texts for PyTorch."""

import csv
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from PIL import Image
from torch.utils.data import Dataset

Transform = Callable[[Any], Any]


class LabeledImages(Dataset[tuple[Any, Any]]):
    """Pairs of a PIL image, or what `transform` makes of it, and an index into `classes`."""

    def __init__(
        self,
        folder: Path,
        parents: Mapping[str, str | None],
        transform: Transform | None,
        part: str | None = None,
    ) -> None:
        """`parents` has each class's, by name."""
        self.folder, self.classes, self.transform, self._parents = folder, list(parents), transform, parents
        self.rows = [row for row in self._read() if part is None or row["split"] == part]
        self._indexes = {name: index for index, name in enumerate(self.classes)}
        self.targets = self._targets()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        with Image.open(self.folder / self.rows[index]["file_name"]) as file:
            image = file.convert("RGB")
        return self.transform(image) if self.transform else image, self.targets[index]

    def __repr__(self) -> str:
        return f"<{len(self):,} labeled images of {len(self.classes):,} classes>"

    def part(self, name: str, transform: Transform | None = None) -> Self:
        """`train`, `validation` or `test`, of a data set that was made with `split`."""
        if name not in ("train", "validation", "test") or any("split" not in row for row in self.rows[:1]):
            raise ValueError(
                "Make the data set with `split=(70, 15, 15)`, and ask for train, validation or test."
            )
        return type(self)(self.folder, self._parents, transform or self.transform, name)

    def _read(self) -> list[dict[str, Any]]:
        with (self.folder / "labels.csv").open(encoding="utf-8", newline="") as table:
            return list(csv.DictReader(table))

    def _targets(self) -> Sequence[int] | torch.Tensor:
        return [self._indexes[row["label"]] for row in self.rows]


class MultiLabeledImages(LabeledImages):
    """Its targets have 1, 0, or NaN where it is unknown, for each of `classes`."""

    def _read(self) -> list[dict[str, Any]]:
        import pyarrow.parquet

        return [
            row | {"file_name": f"{table.parent.name}/{row['file_name']}"}
            for table in sorted(self.folder.glob("*/metadata.parquet"))
            for row in pyarrow.parquet.read_table(table).to_pylist()
        ]

    def _targets(self) -> torch.Tensor:
        targets = torch.zeros(len(self.rows), len(self.classes))
        for at, row in enumerate(self.rows):
            if row["unknown"]:
                targets[at, [self._indexes[name] for name in row["unknown"].split("|")]] = math.nan
            for label in row["label"]:
                name: str | None = label
                while name is not None:
                    targets[at, self._indexes[name]], name = 1, self._parents[name]
        return targets


class LabeledTexts(LabeledImages):
    """Pairs of a string, or what `transform` makes of it, and an index into `classes`."""

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        text = self.rows[index]["text"]
        return self.transform(text) if self.transform else text, self.targets[index]

    def __repr__(self) -> str:
        return f"<{len(self):,} labeled texts of {len(self.classes):,} classes>"

    def _read(self) -> list[dict[str, Any]]:
        import pyarrow.parquet

        parts = sorted(self.folder.glob("*.parquet"))
        return [row for part in parts for row in pyarrow.parquet.read_table(part).to_pylist()]


class MultiLabeledTexts(LabeledTexts, MultiLabeledImages):
    """With the targets of `MultiLabeledImages`."""


# The export's format and the class that reads it, by medium and by whether it is multi-label.
KINDS: dict[tuple[str, bool], tuple[str, type[LabeledImages]]] = {
    ("image", False): ("folders", LabeledImages),
    ("image", True): ("imagefolder", MultiLabeledImages),
    ("text", False): ("dataset", LabeledTexts),
    ("text", True): ("dataset", MultiLabeledTexts),
}
