"""Finds the header of a table of texts. No cell gives it away as a file's name does in a table of images."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from fewlabels_core.imports.formats import titles
from fewlabels_core.imports.formats.cells import NUMBER, word_count
from fewlabels_core.imports.formats.tables import Cells, Row

MOST_ROWS_ABOVE = 20
_TITLE_WORDS = 3


def header_among(top: Sequence[Row], wanted: str | None) -> int:
    """The number of the table's first row, below any titles and comments. It may hold data all the same."""
    [(usual, _)] = Counter(len(cells) for _, cells in top[::-1]).most_common(1)
    growing, numbers = list[Row](), {number for number, _ in top}
    for number, cells in top[:MOST_ROWS_ABOVE]:
        is_comment = cells.get(0, "").startswith(("# ", "// ", "```")) and not _is_titled(cells, wanted)
        # Above a single column, only the empty row tells a title from the header.
        is_set_off = len(growing) == 1 and number - 1 not in numbers and not _is_titled(growing[0][1], wanted)
        is_wider = not growing or len(cells) > len(growing[-1][1])
        if not is_comment and (is_wider or (usual == 1 and is_set_off and _is_titled(cells, wanted))):
            growing.append((number, cells))
    # A data frame's index has no title.
    widths = {number: len(cells) + (0 not in cells and 1 in cells) for number, cells in growing}
    wide = [row for row in growing if widths[row[0]] > 1] if usual > 1 else growing
    titled = [number for number, cells in wide if _is_titled(cells, wanted)]
    whole = [number for number, _ in wide if widths[number] >= usual]
    return next(iter(titled or whole), (wide or top)[0][0])


def is_header(first: Cells, below: Sequence[Cells], wanted: str | None) -> bool | None:
    """None if the rows do not tell."""
    below = [cells for cells in below if cells != first]  # files that were joined repeat their header
    # A label may read like a title, as `question` and `time` do.
    lone = [cell for column, cell in first.items() if all(cells.get(column) != cell for cells in below)]
    has_title = any(titles.names_texts(cell, wanted) or titles.is_usual(cell) for cell in lone)
    if has_title and not any(map(is_prose, first.values())):
        return True
    is_like_data, is_unlike_data = False, 0 not in first and all(0 in cells for cells in below)
    for column, cell in first.items():
        if not (values := [cells[column] for cells in below if column in cells]):
            continue
        if all(map(NUMBER.fullmatch, values)):
            is_number = bool(NUMBER.fullmatch(cell))
            is_like_data, is_unlike_data = is_like_data or is_number, is_unlike_data or not is_number
        elif cell in values:
            is_like_data = True
        elif len(cell.split()) <= _TITLE_WORDS and median(len(v.split()) for v in values) > 2 * _TITLE_WORDS:
            is_unlike_data = is_unlike_data or cell[-1:].isalnum()
    return is_unlike_data if is_like_data != is_unlike_data and not (has_title and is_like_data) else None


def is_prose(cell: str) -> bool:
    return word_count(cell) > (1 if cell.endswith((".", "!", "?")) else _TITLE_WORDS)


def _is_titled(cells: Cells, wanted: str | None) -> bool:
    return any(titles.names_texts(cell, wanted) for cell in cells.values())
