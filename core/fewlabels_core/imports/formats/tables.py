"""Finds the table among a file's rows: below titles and comments, with or without a header."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.entries import SHA256, Hints
from fewlabels_core.text.choices import Choice, NeedsChoice
from fewlabels_core.text.paths import has_image_ending

# The filled cells by column, from left to right. A sheet can be 16,384 columns wide and almost empty.
Cells = dict[int, str]
# Its number as a spreadsheet shows it, and its cells.
Row = tuple[int, Cells]
Rows = Callable[[], Iterator[Row]]
TOP_ROWS = 200
MAX_COLUMNS = 16_384
_SAMPLE_ROWS = 500
# After so many empty columns, an untitled one is a note beside the table.
_FAR = 10
_TYPE = re.compile(
    r"[\[(<].{0,20}[\])>]|[-:=_]+|#q2:types|str(ing)?|text|(var)?char(acter)?(\(\d+\))?|chr|object|factor"
    r"|u?int(eger)?\d*|long|float\d*|double|real|num(ber|eric)?|decimal|bool(ean)?|logical|date|time"
    r"|datetime\S*|timestamp|categor(y|ical)|discrete|continuous|nominal|meta|class|ignore|[cdstim]",
    re.IGNORECASE,
)


class Table:
    def __init__(self, header: Cells, rows: Rows, first_image_row: int = 0) -> None:
        """`rows` are those below the header, and are read more than once."""
        self.header, self._rows = header, rows
        self.sample = _sample(cells for number, cells in rows() if number >= first_image_row)
        # How often each value stands in each column of the sample.
        self.values: dict[int, Counter[str]] = defaultdict(Counter)
        for cells in self.sample:
            for column, cell in cells.items():
                self.values[column][cell] += 1
        self.columns = sorted({*header, *self.values})
        self._left_out: set[int] = set()
        # Of lines that are no rows at all: their number, and why.
        self.faults: dict[int, str] = {}

    def rows(self) -> Iterator[Row]:
        for number, cells in self._rows():
            if self._left_out:
                cells = {column: cell for column, cell in cells.items() if column not in self._left_out}
            if cells:
                yield number, cells

    def leave_out_notes(self, images: int) -> None:
        """Those that stand apart, to the right of the table whose images are named in this column."""
        gap = 0
        for left, column in pairwise(column for column in self.columns if column >= images):
            gap = max(gap, column - left - 1)
            is_titled, is_filled = column in self.header, bool(self.values[column])
            if not (is_titled and is_filled) and gap > (0 if self.header and not is_titled else _FAR):
                self._left_out.add(column)
        self.columns = [column for column in self.columns if column not in self._left_out]

    def keep_only(self, header: Cells) -> None:
        """These columns, under these titles."""
        self._left_out.update(set(self.columns) - header.keys())
        self.header, self.columns = header, sorted(header)

    def last_column(self) -> int:
        """A row that goes on beyond it has a separator inside a cell."""
        ends = [max(cells.keys() - self._left_out, default=0) for cells in self.sample]
        if not self.header:
            return max(set(ends), key=lambda end: (ends.count(end), -end), default=0)
        titled = max(self.header.keys() - self._left_out, default=0)
        is_untitled_column = len(ends) > 2 or not self.titled(titles.FILES)
        return max(titled, min(ends, default=0) if is_untitled_column else 0)

    def title(self, column: int) -> str:
        return self.header.get(column, "")

    def named(self, column: int) -> str:
        return repr(self.header[column][:40]) if column in self.header else f"column {column + 1}"

    def titled(self, keys: Sequence[str]) -> list[int]:
        """In the order of `keys`."""
        found = [column for column in self.columns if titles.key(self.title(column)) in keys]
        return sorted(found, key=lambda column: keys.index(titles.key(self.title(column))))

    def count(self, column: int, test: Callable[[str], object]) -> int:
        return sum(count for cell, count in self.values[column].items() if test(cell))

    def share(self, column: int, test: Callable[[str], object]) -> float:
        return self.count(column, test) / (self.values[column].total() or 1)

    def find(self, wanted: str) -> int | None:
        """By its title, or by its number from 1."""
        found = [column for column in self.columns if self.title(column) == wanted]
        if found := found or (self.titled([titles.key(wanted)]) if titles.key(wanted) else []):
            return found[0]
        last = max(self.columns, default=0)
        return int(wanted) - 1 if re.fullmatch(r"\d{1,5}", wanted) and 0 < int(wanted) <= last + 1 else None

    def option_for(self, column: int) -> str:
        """What `find` takes for it."""
        title = self.title(column)
        is_usable = title and len(title) < 80 and title.isprintable() and self.find(title) == column
        return title if is_usable else str(column + 1)

    def ask(self, cause: str, option: str, among: Sequence[int], *more: Choice) -> NeedsChoice:
        def choice(column: int) -> Choice:
            title, number = self.title(column), str(column + 1)
            preview = ", ".join(cell[:40] for cell, _ in self.values[column].most_common(6))
            return Choice(self.option_for(column), title or f"Column {number}", preview)

        listed = ", ".join(map(self.named, among[:20]))
        advice = f"Give its title or its number as {option}" + (f": {listed}." if listed else ".")
        return NeedsChoice(f"{cause} {advice}", option, [*more, *map(choice, among[:40])])


def table_of(rows: Rows, hints: Hints, notes: list[str]) -> Table:
    if not (top := list(islice(rows(), TOP_ROWS))):
        raise InvalidInput("The file is empty.")
    plain = [row for row in top if not is_comment(row[1], hints)]
    column, first = _first_image(plain, hints)
    named = (number for number, cells in plain if any(map(_is_full_name, cells.values())))
    first = first and min(first, next(named, first))
    above = [row for row in top if first is None or row[0] < first]
    header_row, header = next((row for row in plain if is_header(row[1], hints)), None) or _header_above(
        above, plain, column, hints
    )
    start = header_row + 1 if header or first is None else first
    for number, cells in above:
        is_units = column is not None and column not in cells
        if number >= start and not (is_units or _is_types(cells) or is_comment(cells, hints)):
            break
        start = max(start, number + 1)
    if sum(number < start for number, _ in top) > bool(header):
        notes.append(f"The rows above row {start} were taken for a title and a header.")

    def body() -> Iterator[Row]:
        # The header comes again in files that were joined end to end.
        return (
            row for row in rows() if row[0] >= start and row[1] != header and not is_comment(row[1], hints)
        )

    is_named_in_full = any(has_image_ending(cells.get(column or 0, "")) for _, cells in plain)
    below = [cells for number, cells in plain if number >= start]
    return Table(_aligned(header, below, column), body, (first or 0) if is_named_in_full else 0)


def is_header(cells: Cells, hints: Hints) -> bool:
    keys = set(map(titles.key, cells.values()))
    file, label = (titles.key(asked or "") for asked in (hints.file_column, hints.label_column))
    return (
        (not keys.isdisjoint([*titles.FILES, *titles.HASHES]) or (file in keys and not _is_number(file)))
        and (any(map(titles.label_word, keys)) or (label in keys and not _is_number(label)))
        and not any(map(_is_full_name, cells.values()))
    )


def is_comment(cells: Cells, hints: Hints) -> bool:
    start = next(iter(cells.values()))
    if not start.startswith(("#", "//", "```")):
        return False
    # The name of a file or of a class may begin in the same way.
    others = list(islice(cells.values(), 1, None))
    if any(map(_is_full_name, others)):
        return False
    if start.startswith(("# ", "// ")):
        return "/" in start or not hints.knows_image(start)
    return not names_an_image([start, *(others if len(others) == 1 else ())], hints)


def names_an_image(cells: Iterable[str], hints: Hints) -> bool:
    return any(_is_full_name(cell) or hints.knows_image(cell) for cell in cells)


def filled(cells: Iterable[tuple[int, str]]) -> Cells:
    return {column: text for column, cell in cells if (text := cell.removeprefix("\ufeff").strip())}


def _first_image(rows: list[Row], hints: Hints) -> tuple[int | None, int | None]:
    """The column that names most images, and the first row that names one there."""
    for test in (_is_full_name, hints.knows_image):
        if hits := Counter(column for _, cells in rows for column, cell in cells.items() if test(cell)):
            column = max(sorted(hits), key=hits.__getitem__)
            named = ((number, cells.get(column, "")) for number, cells in rows)
            return column, next(
                (
                    n
                    for n, cell in named
                    if titles.key(cell) not in titles.FILES and names_an_image([cell], hints)
                ),
                None,
            )
    return None, None


def _header_above(above: list[Row], plain: list[Row], column: int | None, hints: Hints) -> Row:
    """For a header that its titles do not give away. It is empty if there is none."""
    wide = [row for row in above if len(row[1]) > 1 or any(map(titles.label_word, row[1].values()))]
    # A comment can be the header too, if it is as wide as the table.
    last = max((max(cells) for _, cells in plain), default=0)
    wide = [row for row in wide if not is_comment(row[1], hints) or max(row[1]) == last]
    if titled := [row for row in wide if titles.key(row[1].get(column or 0, "")) in titles.FILES]:
        return max(titled, key=lambda row: (not is_comment(row[1], hints), row[0]))
    wide = [row for row in wide if not is_comment(row[1], hints) or row[1].get(0) == "#"]
    wide = wide[:1] + [row for row in wide[1:] if not _is_types(row[1])]
    if column is not None and any(_is_full_name(cells.get(column, "")) for _, cells in plain):
        return ([row for row in wide if column in row[1]] or wide or [(0, {})])[-1]
    # Without extensions, any row for an image that the pool lacks looks like one. The first is likeliest.
    return max(wide, key=lambda row: len(row[1]), default=(0, {}))


def _aligned(header: Cells, below: list[Cells], column: int | None) -> Cells:
    """R gives its column of row names no title, and no place in the header."""
    is_short = header and column and all(max(cells) <= max(header) + 1 and 0 in cells for cells in below)
    if is_short and column and any(max(cells) > max(header) for cells in below):
        before, own = (titles.key(header.get(at, "")) for at in (column - 1, column))
        if before in titles.FILES and own not in titles.FILES and 0 in header:
            return {at + 1: title for at, title in header.items()}
    return header


def _sample(rows: Iterable[Cells]) -> list[Cells]:
    """Evenly spaced, since tables are sorted, and with the first row that fills each column."""
    spaced: list[Cells] = []
    firsts: list[Cells] = []
    seen, step = set[int](), 1
    for index, cells in enumerate(rows):
        if not seen.issuperset(cells):
            seen.update(cells)
            firsts.append(cells)
        if index % step == 0:
            spaced.append(cells)
            if len(spaced) == 2 * _SAMPLE_ROWS:
                spaced, step = spaced[::2], step * 2
    return list({id(cells): cells for cells in spaced + firsts}.values())


def _is_full_name(cell: str) -> bool:
    return has_image_ending(cell) or bool(SHA256.fullmatch(cell))


def _is_number(key: str) -> bool:
    return not key or key.isdigit()


def _is_types(cells: Cells) -> bool:
    return all(map(_TYPE.fullmatch, cells.values()))
