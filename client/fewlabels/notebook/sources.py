"""Reads a DataFrame, a Hugging Face data set or a list as image files or texts, and their values."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fewlabels.client.texts import text_hash
from fewlabels.files import named_files

if TYPE_CHECKING:
    import pandas

_USUAL_COLUMNS = (
    "image",
    "img",
    "path",
    "file_name",
    "filename",
    "file",
    "filepath",
    "file_path",
    "image_path",
)


class Picture(NamedTuple):
    name: str
    # Or why there are none.
    data: bytes | OSError

    @property
    def sha256(self) -> str | None:
        return hashlib.sha256(self.data).hexdigest() if isinstance(self.data, bytes) else None


class Columns:
    """A DataFrame or a data set, of which `column` has the images or the texts."""

    _table: Any
    _is_data_set: bool
    column: str

    def __len__(self) -> int:
        return len(self._table)

    def values(self, column: str) -> list[str]:
        """As text, which is empty where there is none."""
        cells, names = self._column(column)
        if any(map(_is_list, cells)):
            raise TypeError(f"The column {column!r} holds several values in a row, and takes one.")
        return [_text(cell, names) for cell in cells]

    def labels(self, column: str) -> list[str | list[str]]:
        """The same, where a cell may be a list of them."""
        cells, names = self._column(column)
        found = [[_text(one, names) for one in c] if _is_list(c) else _text(c, names) for c in cells]
        lists = [cell for cell in found if isinstance(cell, list)]
        are_marks = all({"0", "1", "False", "True", ""}.issuperset(cell) for cell in lists)
        if not names and are_marks and any(len(set(cell)) < len(cell) for cell in lists):
            raise TypeError(
                f"The column {column!r} holds multi-hot vectors, which name no classes. Give lists of names, "
                "or a column for each class."
            )
        return found

    def _column(self, column: str) -> tuple[list[Any], Sequence[str] | None]:
        """Its cells, and the names that a data set has for their numbers."""
        columns = list(self._table.features if self._is_data_set else self._table.columns)
        cells = list(self._table[_chosen(columns, column, [])])
        feature = self._table.features[column] if self._is_data_set else None
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        return cells, getattr(inner, "names", None)


class TextSource(Columns):
    """`text` names the column."""

    def __init__(self, given: Any, text: str | None = None) -> None:
        import pandas

        if isinstance(given, dict):
            raise TypeError(f"Choose one of its parts: {', '.join(map(repr, given))}.")
        self._is_data_set = hasattr(given, "cast_column")
        if not (self._is_data_set or isinstance(given, pandas.DataFrame)):
            cells = (
                given
                if isinstance(given, pandas.Series)
                else [given]
                if isinstance(given, str)
                else list(given)
            )
            given, text = pandas.Series(cells, dtype=object).to_frame("text"), "text"
        self._table = given.with_format(None) if self._is_data_set else given
        self._titles = list(given.column_names if self._is_data_set else given.columns)
        likely = [title for title in self._titles if str(title).lower() == "text"]
        if text is None and len(likely := likely or list(filter(self._holds_strings, self._titles))) != 1:
            listed = ", ".join(map(repr, self._titles))
            raise ValueError(f"Name the texts' column with `text=`. There are: {listed}.")
        self.column = _chosen(self._titles, text, likely)

    def texts(self) -> list[str]:
        """Empty where there is none."""
        if any(
            isinstance(cell, bytes | Path | dict) or hasattr(cell, "save")
            for cell in self._table[self.column]
        ):
            raise TypeError("This project holds texts. Give strings, or a folder of .txt files.")
        return self.values(self.column)

    def hashes(self) -> list[str | None]:
        return [text_hash(text) if text.strip() else None for text in self.texts()]

    def plain_columns(self, without: Sequence[str]) -> dict[str, list[str]]:
        """Those with one value in a row."""
        others = [title for title in self._titles if title not in without]
        return {title: self.values(title) for title in others if not any(map(_is_list, self._table[title]))}

    def frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self._table.to_dict() if self._is_data_set else self._table).copy()

    def _holds_strings(self, title: str) -> bool:
        return any(isinstance(cell, str) for cell in self._table[title])


class Source(Columns):
    """`image` names the column with paths, bytes, PIL images or arrays."""

    def __init__(self, given: Any, image: str | None = None) -> None:
        import pandas

        if isinstance(given, dict):
            raise TypeError(f"Choose one of its parts: {', '.join(map(repr, given))}.")
        self._is_data_set = hasattr(given, "cast_column")
        if self._is_data_set:
            kinds = {name: type(feature).__name__ for name, feature in given.features.items()}
            self.column = _chosen(list(kinds), image, [name for name in kinds if kinds[name] == "Image"])
            if kinds[self.column] == "Image":  # its files as they are, not decoded and saved again
                given = given.cast_column(self.column, type(given.features[self.column])(decode=False))
            self._table = given.with_format(None)
        elif isinstance(given, pandas.DataFrame):
            self._table, self.column = given, _chosen(list(given.columns), image, [])
        else:
            self._table, self.column = (
                pandas.DataFrame({"image": pandas.Series(_cells(given), dtype=object)}),
                "image",
            )

    def hashes(self) -> list[str | None]:
        return [picture.sha256 for picture in self.pictures()]

    def pictures(self) -> Iterator[Picture]:
        """A path is named from the folder that all share. Anything else is named by its bytes."""
        paths = [path for cell in self._table[self.column] if (path := _path_in(cell))]
        shared = os.path.commonpath([path.parent for path in paths]) if paths else ""
        for cell in self._table[self.column]:
            path = _path_in(cell)
            try:
                data, suffix = (path.read_bytes(), "") if path else _encoded(cell)
            except OSError as error:
                yield Picture(str(path or cell), error)
            else:
                yield Picture(path.relative_to(shared).as_posix() if path else _hashed(data) + suffix, data)

    def frame(self) -> "pandas.DataFrame":
        """Its rows. Those of a data set come without their images."""
        import pandas

        if not self._is_data_set:
            return pandas.DataFrame(self._table).copy()
        others = self._table.remove_columns(self.column).to_dict()
        return pandas.DataFrame(others, index=pandas.RangeIndex(len(self)))


def _chosen(columns: Sequence[str], wanted: str | None, likely: Sequence[str]) -> str:
    found = (
        [wanted] if wanted is not None else likely or [c for c in columns if str(c).lower() in _USUAL_COLUMNS]
    )
    if len(found) != 1 or found[0] not in columns:
        problem = (
            "Name the images' column with `image=`" if wanted is None else f"There is no column {wanted!r}"
        )
        raise ValueError(f"{problem}. There are: {', '.join(map(repr, columns))}.")
    return found[0]


def _cells(given: Any) -> list[Any]:
    if isinstance(given, str | Path):
        return [path for _, path in named_files([Path(given).expanduser()])]
    return [given] if isinstance(given, bytes) or hasattr(given, "save") else list(given)


def _path_in(cell: Any) -> Path | None:
    path = cell.get("path") if isinstance(cell, dict) and not cell.get("bytes") else cell
    if not isinstance(path, str | Path) or "://" in str(path):
        return None
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (a link keeps its own name)


def _encoded(cell: Any) -> tuple[bytes, str]:
    """A file's bytes, and its suffix if that is known. Nothing is lost on the way."""
    import numpy as np
    import tifffile
    from PIL import Image

    if isinstance(cell, dict) and cell.get("bytes"):
        return cell["bytes"], Path(cell.get("path") or "").suffix
    if isinstance(cell, bytes):
        return cell, ""
    file = io.BytesIO()
    if isinstance(cell, Image.Image):
        is_usual = cell.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
        cell.save(file, "PNG" if is_usual else "TIFF", exif=cell.getexif() if is_usual else b"")
        return file.getvalue(), ".png" if is_usual else ".tif"
    if not isinstance(cell, np.ndarray) or cell.ndim not in (2, 3):
        raise OSError(0, "it is no path on this machine, no image and no array of rows, columns and bands")
    if cell.ndim == 3 and cell.shape[0] <= 4 < cell.shape[2]:
        raise OSError(0, "its bands come first; put them last, as with `moveaxis(array, 0, -1)`")
    pixels = cell[..., 0] if cell.shape[2:] == (1,) else cell
    if pixels.dtype == np.uint8 and pixels.shape[2:] in ((), (3,), (4,)):
        return _encoded(Image.fromarray(pixels))
    # Deep images, which the project stretches all alike.
    deep = pixels.astype(np.float32) if pixels.dtype.itemsize > 4 else pixels
    tifffile.imwrite(
        file, deep, photometric="rgb" if deep.shape[2:] == (3,) else "minisblack", planarconfig="contig"
    )
    return file.getvalue(), ".tif"


def _hashed(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | set) or getattr(cell, "ndim", 0) > 0


def _text(cell: Any, names: Sequence[str] | None) -> str:
    import pandas

    if names:
        return names[cell] if cell is not None and cell >= 0 else ""
    # A gap turns a column of whole numbers into floats.
    return "" if pandas.isna(cell) else f"{cell:.0f}" if _is_whole(cell) else str(cell)


def _is_whole(cell: Any) -> bool:
    return isinstance(cell, float) and cell.is_integer()
