"""Which files or texts a data set has, and their classes: from class folders, or from a table."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from fewlabels_core.errors import BadImage, InvalidInput, TooLarge
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.grids import Opening, open_grid
from fewlabels_core.imports.formats.headers import MOST_ROWS_ABOVE
from fewlabels_core.imports.formats.reading import read_table
from fewlabels_core.imports.formats.tables import Cells, Table, filled
from fewlabels_core.imports.texts.reading import TableOptions, find_reading
from fewlabels_core.imports.texts.rows import TextRows
from fewlabels_core.pool.ingest.text_files import check_text, check_text_size, read_text
from fewlabels_core.settings import Settings, load_settings
from fewlabels_core.text.csv_text import unescaped
from fewlabels_core.text.look_alikes import tidy, usual_spellings
from fewlabels_core.text.paths import is_ignored, is_text_name
from fewlabels_core.text.printable import printable

log = logging.getLogger(__name__)
Names = tuple[str, ...]
_LAYOUTS = "A data set holds pool/<class>/ and test/<class>/, or pool.csv and test.csv."
_COLUMNS = "It needs the columns file_name or text, and either label or labels (joined by |)."


class Listing(NamedTuple):
    source: Path
    # By an image's path, or by a text.
    classes: dict[Path | str, Names]
    is_multi_label: bool = False
    is_text: bool = False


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
    classes: dict[Path | str, Names] = {
        path: (class_folder.name,)
        for class_folder in sorted(path for path in folder.iterdir() if path.is_dir())
        for path in sorted(class_folder.rglob("*"))
        if path.is_file() and not is_ignored(path.relative_to(folder).as_posix())
    }
    if classes and all(is_text_name(str(path)) for path in classes):
        settings = load_settings()
        found = ((str(path), partial(_text_in, Path(path), settings), own) for path, own in classes.items())
        return Listing(folder, _distinct_texts(folder, found), is_text=True)
    return Listing(folder, classes)


def _text_in(path: Path, settings: Settings) -> str:
    check_text_size(path.stat().st_size, settings)
    return read_text(path.read_bytes(), settings)


def _distinct_texts(
    source: Path, found: Iterable[tuple[str, Callable[[], str], Names]]
) -> dict[Path | str, Names]:
    """`found` has where each one is, a way to read it, and its classes."""
    classes, disputed = dict[Path | str, Names](), set()
    for place, read, named in found:
        try:
            text = read()
        except (BadImage, OSError) as error:
            log.warning("Left out %s: %s", printable(place), error)
            continue
        if classes.setdefault(text, named) != named:
            disputed.add(text)
    if disputed:
        log.warning(
            "%s: %d of the texts come again with other labels, and keep their first", source, len(disputed)
        )
    return classes


def _in_table(path: Path) -> Listing:
    hints, most = Hints(knows_image=partial(_is_file, path)), load_settings().max_label_file_bytes
    try:
        with path.open("rb") as stream:
            return _listed_texts(path, stream) or _listed_files(path, read_table(stream, hints, most, [])[0])
    except (InvalidInput, TooLarge, OSError) as error:
        raise InvalidInput(f"{path}: {error}") from error


def _listed_texts(path: Path, stream: IO[bytes]) -> Listing | None:
    """None if the table is not one of texts."""
    settings = load_settings()
    most = settings.max_label_file_bytes
    with open_grid(stream, Opening(), most, "text") as grid:
        top = [cells for _, cells in islice(grid.rows(), MOST_ROWS_ABOVE)]
    header = next((cells for cells in top if _is_header(cells)), {})
    if (texts := _column(header, "text")) is None or _column(header, "file_name") is not None:
        return None
    reading = find_reading(stream, TableOptions(header[texts].strip(), header=True), most)
    with reading.opened(stream, most) as grid:
        rows = list(table := TextRows(grid, reading))
    if faulty := next((row for row in rows if row.fault), None):
        raise InvalidInput(f"Row {faulty.number}: {faulty.fault}.")
    column = _LabelColumn.of(table.header, reading.text_column)
    found = (
        (
            f"row {row} of {path}",
            partial(check_text, text, settings),
            column.names(row, filled(cells.items())),
        )
        for row, text, cells, _ in rows
    )
    return Listing(path, _distinct_texts(path, found), column.takes_several, is_text=True)


def _listed_files(path: Path, table: Table) -> Listing:
    files = _column(table.header, "file_name")
    column, classes = _LabelColumn.of(table.header, files), dict[Path | str, Names]()
    for row, cells in table.rows():
        name = unescaped(cells.get(column.items, ""))
        if not name and not unescaped(cells.get(column.labels, "")):
            continue
        if not _is_file(path, name):
            raise InvalidInput(f"Row {row} names {name!r}, which is no file in {path.parent}.")
        if classes.setdefault(_beside(path, name), named := column.names(row, cells)) != named:
            raise InvalidInput(f"Row {row} names {name!r} again, with other labels. Give each image one row.")
    return Listing(path, classes, column.takes_several)


class _LabelColumn(NamedTuple):
    header: Cells
    items: int
    labels: int
    takes_several: bool

    @classmethod
    def of(cls, header: Cells, items: int | None) -> "_LabelColumn":
        one, several = _column(header, "label"), _column(header, "labels")
        labels = several if one is None else one
        if items is None or labels is None or None not in (one, several):
            found = ", ".join(repr(title[:40]) for title in header.values()) or "no header"
            raise InvalidInput(f"{_COLUMNS} It has {found}.")
        return cls(header, items, labels, several is not None)

    def names(self, row: int, cells: Cells) -> Names:
        cell = unescaped(cells.get(self.labels, ""))
        if self.labels + 1 in cells and self.labels + 1 not in self.header:
            raise InvalidInput(f"Row {row} has more cells than the header. Join its labels by |.")
        if not self.takes_several and "|" in cell:
            raise InvalidInput(
                f"Row {row} has several labels, {cell!r}. Name the column labels to allow that."
            )
        return tuple(sorted({tidy(part) for part in cell.split("|")} - {""}))


def _is_header(cells: Cells) -> bool:
    return not {"text", "filename"}.isdisjoint(map(_plain, cells.values()))


def _plain(title: str) -> str:
    return "".join(filter(str.isalnum, title.casefold()))


def _column(header: Cells, title: str) -> int | None:
    found = [column for column, own in header.items() if _plain(own) == _plain(title)]
    if len(found) > 1:
        raise InvalidInput(f"It has {len(found)} columns named {title}. Keep one.")
    return found[0] if found else None


def _beside(table: Path, name: str) -> Path:
    return table.parent / name.replace("\\", "/")


def _is_file(table: Path, name: str) -> bool:
    return os.path.isfile(_beside(table, name))  # noqa: PTH113 - Path.is_file raises for a long cell
