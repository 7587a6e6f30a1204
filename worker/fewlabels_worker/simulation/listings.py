"""Which files a data set has, and their classes: from class folders, or from a table."""

import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.reading import read_table
from fewlabels_core.imports.formats.tables import Table
from fewlabels_core.settings import load_settings
from fewlabels_core.text.csv_text import unescaped
from fewlabels_core.text.look_alikes import tidy, usual_spellings
from fewlabels_core.text.paths import is_ignored

_LAYOUTS = "A data set holds pool/<class>/ and test/<class>/, or pool.csv and test.csv."
_COLUMNS = "It needs the columns file_name, and either label or labels (joined by |)."


class Listing(NamedTuple):
    source: Path
    classes: dict[Path, tuple[str, ...]]
    is_multi_label: bool = False


def listings_of(root: Path, *parts: str) -> list[Listing]:
    """A part is pool or test. In tables, names that differ only in how they were typed are one class."""
    listings = [
        _in_table(table) if (table := root / f"{part}.csv").is_file() else in_folders(root / part)
        for part in parts
    ]
    if all(each.source.is_dir() for each in listings):
        return listings
    usual = usual_spellings(
        Counter(name for each in listings for own in each.classes.values() for name in own)
    )
    return [
        each._replace(
            classes={path: tuple(usual[name] for name in own) for path, own in each.classes.items()}
        )
        for each in listings
    ]


def in_folders(folder: Path) -> Listing:
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder, and there is no {folder.name}.csv. {_LAYOUTS}")
    classes: dict[Path, tuple[str, ...]] = {
        path: (class_folder.name,)
        for class_folder in sorted(path for path in folder.iterdir() if path.is_dir())
        for path in sorted(class_folder.rglob("*"))
        if path.is_file() and not is_ignored(path.relative_to(folder).as_posix())
    }
    return Listing(folder, classes)


def _in_table(path: Path) -> Listing:
    hints, most = Hints(knows_image=partial(_is_file, path)), load_settings().max_label_file_bytes
    try:
        with path.open("rb") as stream:
            return _listed(path, read_table(stream, hints, most, [])[0])
    except (InvalidInput, TooLarge, OSError) as error:
        raise InvalidInput(f"{path}: {error}") from error


def _listed(path: Path, table: Table) -> Listing:
    files, one, several = (_column(table, title) for title in ("file_name", "label", "labels"))
    if files is None and _column(table, "text") is not None:
        raise InvalidInput(f"Texts are not supported, only images. {_COLUMNS}")
    labels = several if one is None else one
    if files is None or labels is None or None not in (one, several):
        found = ", ".join(map(table.named, table.header)) or "no header"
        raise InvalidInput(f"{_COLUMNS} It has {found}.")
    classes: dict[Path, tuple[str, ...]] = {}
    for row, cells in table.rows():
        name, cell = unescaped(cells.get(files, "")), unescaped(cells.get(labels, ""))
        if not name and not cell:
            continue
        if not _is_file(path, name):
            raise InvalidInput(f"Row {row} names {name!r}, which is no file in {path.parent}.")
        if labels + 1 in cells and labels + 1 not in table.header:
            raise InvalidInput(f"Row {row} has more cells than the header. Join its labels by |.")
        if several is None and "|" in cell:
            raise InvalidInput(
                f"Row {row} has several labels, {cell!r}. Name the column labels to allow that."
            )
        named = tuple(sorted({tidy(part) for part in cell.split("|")} - {""}))
        if classes.setdefault(_beside(path, name), named) != named:
            raise InvalidInput(f"Row {row} names {name!r} again, with other labels. Give each image one row.")
    return Listing(path, classes, several is not None)


def _column(table: Table, title: str) -> int | None:
    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    found = [column for column, own in table.header.items() if plain(own) == plain(title)]
    if len(found) > 1:
        raise InvalidInput(f"It has {len(found)} columns named {title}. Keep one.")
    return found[0] if found else None


def _beside(table: Path, name: str) -> Path:
    return table.parent / name.replace("\\", "/")


def _is_file(table: Path, name: str) -> bool:
    return os.path.isfile(_beside(table, name))  # noqa: PTH113 - Path.is_file raises for a long cell
