"""CSV and TSV with texts in them, where every space, quote and line break counts."""

import csv
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import chain, islice
from typing import NamedTuple

from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.delimited import ANNOUNCEMENT, LONGEST_CELL, lines_of
from fewlabels_core.imports.formats.headers import header_among
from fewlabels_core.imports.formats.tables import MAX_COLUMNS, TOP_ROWS, filled
from fewlabels_core.imports.formats.text import Text

# For a file with one column, whose texts may hold any of the others. No text holds a noncharacter.
NO_SEPARATOR = "\ufdd1"
_SEPARATORS = ",;\t|"
# Of the rows, to be as wide as the header.
_MOST, _SOME = 0.8, 0.3
_TITLE_WORDS = 4


class Dialect(NamedTuple):
    separator: str
    # If not, a quote is a character like any other.
    is_quoted: bool = True
    # A space follows each separator.
    is_padded: bool = False


class BadQuote(InvalidInput):
    pass


def records(text: Text, dialect: Dialect) -> Generator[tuple[int, list[str]], None, None]:
    """Every row, with its number as a spreadsheet shows it."""
    with text.opened() as stream:
        lines, row = lines_of(stream, LONGEST_CELL), 0
        first = next(lines, "")
        reader = csv.reader(
            chain([] if ANNOUNCEMENT.fullmatch(first) else [first], lines),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.is_padded,
            strict=True,
        )
        try:
            for row, cells in enumerate(reader, start=1):
                if len(cells) > MAX_COLUMNS:
                    raise InvalidInput(f"Row {row} has more than {MAX_COLUMNS:,} columns.")
                yield row, cells
        except csv.Error:
            raise BadQuote(
                f"Row {row + 1} opens a quote that does not close at the end of a cell. Put quotes around "
                'such a text, and write each quote in it twice (""). Nothing was imported.'
            ) from None


def find_dialect(text: Text, wanted: str | None) -> Dialect:
    """Reads the whole file. `wanted` is the title of the column with the texts."""
    with text.opened() as stream:
        announced = ANNOUNCEMENT.fullmatch(stream.readline(80))
    fits = {each: _fit(text, each, wanted) for each in ([announced[1]] if announced else _SEPARATORS)}
    separator = max(fits, key=fits.__getitem__)
    is_titled, share, is_padded = fits[separator]
    first = next((cells[0] for _, cells in _top(text, Dialect(NO_SEPARATOR)) if any(cells)), "")
    is_lone_title = titles.names_texts(first, wanted) and separator not in first
    if not (announced or is_titled or (share >= _MOST and not is_lone_title)):
        separator, is_padded = NO_SEPARATOR, False
    dialect = Dialect(separator, True, is_padded)
    try:
        _widths(records(text, dialect))
    except BadQuote:
        if not _ignores_quotes(text, dialect := dialect._replace(is_quoted=False)):
            raise
    return dialect


def _top(text: Text, dialect: Dialect) -> list[tuple[int, list[str]]]:
    for is_quoted in (True, False):
        with suppress(InvalidInput), closing(records(text, dialect._replace(is_quoted=is_quoted))) as rows:
            return list(islice(rows, TOP_ROWS))
    return []


def _fit(text: Text, separator: str, wanted: str | None) -> tuple[bool, float, bool]:
    """Whether its header names a column of texts, the share of rows that are as wide, and its padding."""
    top = dict(_top(text, Dialect(separator)))
    rows = [(number, cells) for number in top if (cells := filled(enumerate(top[number])))]
    if not rows or len(header := top[header_row := header_among(rows, wanted)]) < 2:
        return False, 0, False
    if is_padded := all(title.startswith(" ") for title in header[1:]):
        top = dict(_top(text, Dialect(separator, is_padded=True)))
    widths = [len(top.get(number, ())) for number, _ in rows if number >= header_row]
    share = widths.count(len(header)) / len(widths)
    # Rows may leave out their last cells. Prose has a space after its commas, and a header has none.
    if not is_padded and share >= _SOME and all(len(title.split()) <= _TITLE_WORDS for title in header):
        share = max(share, _MOST)
    # "hello, text" may as well be a line of a file with one column.
    is_first = not any(len(cells) == 1 for number, cells in rows if number < header_row)
    is_sure = is_first or share > 0.5 or any(map(titles.is_usual, header))
    return is_sure and any(titles.names_texts(title, wanted) for title in header), share, is_padded


def _widths(rows: Iterable[tuple[int, list[str]]]) -> set[int]:
    return {len(cells) for _, cells in rows if cells}


def _ignores_quotes(text: Text, dialect: Dialect) -> bool:
    """As many TSV files do, and lists that were typed. Not a file that quotes its texts and is broken."""
    if len(_widths(records(text, dialect))) > 1:
        return False
    if dialect.separator == "\t":
        return True
    quoted = [cell for _, cells in records(text, dialect) for cell in cells if cell.startswith('"')]
    return all('"' in cell[1:-1] and '""' not in cell for cell in quoted)
