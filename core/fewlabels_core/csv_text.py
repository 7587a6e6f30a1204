"""CSV for exports. A name is kept from being run as a formula, in a way that an import can undo."""

import csv
import io
import re
from collections.abc import Iterable

# A name that looks escaped is escaped once more, or it could not be told from one that was.
_NEEDS_MARK = re.compile(r"'*\s*[=+\-@]")
_FORCED_TEXT = re.compile(r'="([^"]*)"')


def csv_lines(rows: Iterable[Iterable[object]], verbatim: bool) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows if verbatim else (map(_escaped, row) for row in rows))
    return text.getvalue().encode()


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_MARK.match(cell) else cell


def unescaped(text: str) -> str:
    """Also undoes `="007"`, with which other programs keep a cell from becoming a number."""
    if forced := _FORCED_TEXT.fullmatch(text):
        return forced[1]
    return text[1:] if text.startswith("'") and _NEEDS_MARK.match(text) else text
