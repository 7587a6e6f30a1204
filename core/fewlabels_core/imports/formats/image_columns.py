"""Which columns of a table say what image a row means: its name, its hash, and the folder that it lies in."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import NUMBER
from fewlabels_core.imports.formats.entries import SHA256, Entry, Hints, by_text
from fewlabels_core.imports.formats.headers import is_prose
from fewlabels_core.imports.formats.tables import Cells, Table
from fewlabels_core.text.paths import has_image_ending

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|\w+://")
_MAX_PLACES = 8


@dataclass(frozen=True)
class ImageColumns:
    file: int | None
    hash: int | None
    # If not, the hash only shows that the row is from one of our exports.
    goes_by_hash: bool
    # Its cell goes before the name.
    folder: int | None = None
    places: tuple[int, ...] = ()
    # Whether `file` holds the texts themselves, and no names.
    holds_texts: bool = False

    def name(self, cells: Cells) -> str:
        name, folder = cell(cells, self.file), cell(cells, self.folder).replace("\\", "/").rstrip("/")
        if not name or not folder or _ABSOLUTE.match(name) or f"/{folder}/" in "/" + name.replace("\\", "/"):
            return name
        return f"{folder}/{name}"

    def sha256(self, cells: Cells) -> str:
        return text.lower() if SHA256.fullmatch(text := cell(cells, self.hash)) else ""

    def entry(self, entry: Entry, cells: Cells, table: Table, hints: Hints) -> Entry:
        """Takes one with the row's name and hash."""
        entry = entry if self.goes_by_hash else entry._replace(sha256="")
        if self.holds_texts:
            return by_text(entry._replace(name=""), cell(cells, self.file), hints)
        return entry._replace(places=self.places_of(cells, table, hints)) if self.places else entry

    def places_of(self, cells: Cells, table: Table, hints: Hints) -> tuple[str, ...]:
        return tuple(hints.as_folder(table.title(column), cells.get(column, "")) for column in self.places)

    def described(self, table: Table) -> str:
        used = (
            column
            for column in (self.folder, self.file, self.hash if self.goes_by_hash else None)
            if column is not None
        )
        return f"Images are named by {' and '.join(map(table.named, used))}"


def cell(cells: Cells, column: int | None) -> str:
    return "" if column is None else cells.get(column, "")


def name_columns(table: Table, hints: Hints) -> ImageColumns:
    """Also leaves out the notes beside the table, which can be told only from here."""
    hashes = table.titled(titles.HASHES) if table.header else table.columns
    sha256 = next(iter(_most(table, SHA256.fullmatch, hashes)), None)
    file = table.find(hints.file_column) if hints.file_column else _file_column(table, hints, sha256)
    if hints.file_column and file is None:
        raise table.ask(f"There is no column {hints.file_column!r}.", "file_column", table.columns)
    if hints.find_text and (text := _text_column(table, hints, file, sha256)) is not None:
        return ImageColumns(text, sha256, not hints.file_column, holds_texts=True)
    if (images := sha256 if file is None else file) is None:
        raise table.ask("No column names images.", "file_column", table.columns)
    table.leave_out_notes(images)
    return ImageColumns(file, sha256, not hints.file_column)


def with_folders(table: Table, hints: Hints, images: ImageColumns, labels: Collection[int]) -> ImageColumns:
    """`labels` often name the folders too, but then correct them, and do not contradict them."""
    if images.holds_texts:
        return images
    others = [c for c in table.columns if c not in (images.file, images.hash, *labels) and table.values[c]]
    others = [column for column in others if table.share(column, has_image_ending) < 0.5]
    titled = [column for column in others if titles.is_folder(table.title(column))][:_MAX_PLACES]

    def found_with(folder: int) -> tuple[int, int]:
        """The column with the more folders is the nearer to the files."""
        names = map(replace(images, folder=folder).name, table.sample)
        return sum(map(hints.knows_image, names)), len(table.values[folder])

    folder = max(titled, key=found_with, default=None)
    # A camera's folder may have others below it, and is then only a place.
    if folder is not None and not found_with(folder)[0] and names_folders(table, hints, images, folder):
        folder = None
    classes = {name for column in labels for name in table.values[column]}

    def is_place(column: int) -> bool:
        title = table.title(column)
        if column in titled or titles.is_place(title):
            return True
        if titles.label_word(title) or titles.is_prediction(title) or table.share(column, NUMBER.fullmatch):
            return False
        is_opinion = table.share(column, lambda name: name in classes or hints.knows_class(name)) >= 0.5
        return not is_opinion and names_folders(table, hints, images, column)

    places = tuple(column for column in others if column != folder and is_place(column))
    return replace(images, folder=folder, places=places[:_MAX_PLACES])


def names_folders(table: Table, hints: Hints, images: ImageColumns, column: int) -> bool:
    pairs = ((cell(cells, images.file), cells[column]) for cells in table.sample if column in cells)
    return hints.names_folders(pairs)


def _text_column(table: Table, hints: Hints, file: int | None, sha256: int | None) -> int | None:
    """The text itself says more than a name: two tables may both count their rows from 1.

    But a label or a remark, such as "ok", may be one of the pool's texts by chance.
    """

    def found(column: int | None) -> list[str]:
        return [] if column is None else list(filter(hints.find_text, table.values[column]))

    def rows(column: int | None) -> int:
        return 0 if column is None else sum(table.values[column][cell] for cell in found(column))

    def holds_labels(column: int) -> bool:
        is_asked = hints.label_column and table.find(hints.label_column) == column
        has_classes = column not in titled and table.share(column, hints.knows_class) == 1
        return bool(is_asked or has_classes or titles.label_word(table.title(column)))

    named = 0 if file is None else table.count(file, hints.knows_image)
    if hints.file_column:
        return file if rows(file) > named else None
    plain = next(iter(table.titled(["text"])), None)
    titled = [column for column in table.columns if titles.names_texts(table.title(column))]
    others = (column for column in table.columns if not holds_labels(column))
    best = max(others, key=lambda column: (len(found(column)), column in titled), default=None)
    if best is None or not (texts := found(best)):
        return None if named else plain
    if file is None or not named or best == plain or (rows(best) >= named and len(texts) > 1):
        return best
    is_chance = rows(best) < named and 2 * len(texts) <= named and not any(map(is_prose, texts))
    if is_chance or best == file or sha256 is not None:
        return None
    cause = f"{table.named(file)} has names of the pool's texts, and {table.named(best)} repeats some texts."
    raise table.ask(cause, "file_column", [file, best])


def _file_column(table: Table, hints: Hints, sha256: int | None) -> int | None:
    others, usual = [column for column in table.columns if column != sha256], table.titled(titles.FILES)
    # A running number can pass for a name without its extension, so whole names come first.
    if whole := _most(table, has_image_ending, usual) or _most(table, has_image_ending, others):
        named = _most(table, hints.knows_image, whole)[:1] or whole
        return next((c for c in usual + whole if _is_path_to(table, hints, c, named[0])), named[0])
    found = _most(table, hints.knows_image, usual)
    if not found and sha256 is None:
        worded = [column for column in others if not table.share(column, NUMBER.fullmatch)]
        found = _most(table, hints.knows_image, worded) if usual else _most(table, hints.knows_image, others)
        found = found or usual or _most(table, SHA256.fullmatch, others)
    return next(iter(found or usual), None)


def _is_path_to(table: Table, hints: Hints, column: int, file: int) -> bool:
    """Whether it holds the same names with their folders, which say more. A link's folders may not."""
    paths = [(cells.get(column, ""), cells[file]) for cells in table.sample if file in cells]
    return all(path.endswith((f"/{name}", f"\\{name}")) for path, name in paths) and any(
        "://" not in path or hints.knows_image(path) for path, _ in paths
    )


def _most(table: Table, test: Callable[[str], object], among: Iterable[int]) -> list[int]:
    """The columns with most cells that pass, if any do."""
    hits = {column: table.count(column, test) for column in among}
    best = max(hits.values(), default=0)
    return [column for column, count in hits.items() if count and count == best]
