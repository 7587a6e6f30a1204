"""CSV for exports. A name is kept from being run as a formula, in a way that an import can undo."""

import csv
import io
import re
from collections.abc import Iterable

from fewlabels_core.text.paths import without_controls

# Also in full width, which spreadsheets in East Asia accept.
SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
# A name that looks escaped is escaped once more, or it could not be told from one that was.
_AT_START = rf"(?='*\s*{SIGN})"
# Where the decimal mark is a comma, a spreadsheet splits at semicolons, and takes no notice of our quotes.
_INSIDE = rf"""(?=['"\s]*{SIGN})"""
_NEEDS_MARK = re.compile(rf"^{_AT_START}|(?<=;){_INSIDE}")
_FIRST_MARK, _INNER_MARK = re.compile(rf"^'{_AT_START}"), re.compile(rf"(?<=;)'{_INSIDE}")
_LACKS_INNER_MARK = re.compile(rf";(?!'){_INSIDE}")
# A list's "- item" does no harm in a cell of its own. Only a call or a link to another program can.
_IN_LINE = rf"""(?=['" ]*+(?:[=\uff1d]|{SIGN}[^\t\r\n(|]{{0,8192}}+[(|]))"""
_BREAKS = (r"(?<=[\t\r\n])", r"(?<=[\t\r\n,])")
_LINE_NEEDS_MARK = [re.compile(after + _IN_LINE) for after in _BREAKS]
_LINE_MARK = [re.compile(f"{after}'{_IN_LINE}") for after in _BREAKS]
_FORCED_TEXT = re.compile(r'="([^"]*)"')


class Prose(str):
    """A cell that keeps its tabs and line breaks."""


def csv_lines(rows: Iterable[Iterable[object]], verbatim: bool) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows if verbatim else (map(escaped, row) for row in rows))
    return text.getvalue().encode()


def escaped(cell: object) -> object:
    """Tabs and line breaks, at which a spreadsheet also splits, go as they do from any name in a pool."""
    if isinstance(cell, Prose):
        return escaped_prose(cell)
    return _NEEDS_MARK.sub("'", without_controls(cell)) if isinstance(cell, str) else cell


def escaped_prose(text: str, separator: str = ",") -> str:
    """`separator` is the file's. If it is no comma, a spreadsheet may split at commas all the same."""
    return _LINE_NEEDS_MARK[separator != ","].sub("'", _NEEDS_MARK.sub("'", text))


def prose_readings(cell: str) -> list[str]:
    """The cell, and the texts that `escaped_prose` would have made it of."""
    plain = [unescaped(mark.sub("", cell)) for mark in _LINE_MARK] if "'" in cell else []
    return list(dict.fromkeys([cell, *plain]))


def has_inner_marks(cells: Iterable[str]) -> bool:
    """False for a table that leaves a sign after a semicolon bare: an apostrophe there is then the name's."""
    return not any(map(_LACKS_INNER_MARK.search, cells))


def unescaped(text: str, inner_marks: bool = True) -> str:
    """Also undoes `="007"`, with which other programs keep a cell from becoming a number."""
    if forced := _FORCED_TEXT.fullmatch(text):
        return forced[1]
    return _FIRST_MARK.sub("", _INNER_MARK.sub("", text) if inner_marks else text)
