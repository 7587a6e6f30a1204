"""Reads a file of classes: paths, an outline, a column for each level, or names with their parents."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from fewlabels_core.classes.paths import ClassPath, Parents, has_arrow, split_paths
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.cells import labels_in, text_of
from fewlabels_core.imports.formats.delimited import delimited_rows
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.imports.formats.json_records import list_records, object_records, objects
from fewlabels_core.imports.formats.json_tables import json_table, sole_object
from fewlabels_core.imports.formats.ranks import Ranks, rank_columns
from fewlabels_core.imports.formats.syntax import is_zip, syntax_of, text_in
from fewlabels_core.imports.formats.tables import Cells, Row, filled
from fewlabels_core.imports.formats.text import Text
from fewlabels_core.imports.formats.titles import key
from fewlabels_core.imports.formats.workbooks import workbook_rows
from fewlabels_core.projects.classes import MAX_CLASSES
from fewlabels_core.taxonomy import MAX_LEVELS
from fewlabels_core.text.choices import Choice, NeedsChoice
from fewlabels_core.text.csv_text import unescaped

# A row's number, and the path that it gives.
Listed = tuple[int, ClassPath]
# The likeliest first.
_PATHS = ("path", "paths", "classpath", "fullpath", "categorypath", "taxonomy", "hierarchy", "lineage")
_NAMES = ("name", "classname", "class", "label", "category", "child", "names", "classes", "labels", "taxon")
_PARENTS = ("parent", "parentname", "parentclass", "parentcategory", "parentlabel", "broader", "parentid")
_IDS = ("id", "classid", "categoryid", "taxonid", "code")
_NO_PARENT = ("", "-", "0", "-1", "na", "n/a", "nan", "none", "null")
_MAX_ROWS, _ABOVE_HEADER = 100 * MAX_CLASSES, 20


def read_class_file(
    stream: IO[bytes], hints: Hints, known: Parents, max_bytes: int
) -> tuple[dict[ClassPath, int], list[str]]:
    """Each path with its first row, and how the file was read. `label_column` may name the levels."""
    reader = _Reader(hints, known)
    if is_zip(stream, max_bytes):
        listed = reader.of_table(_few(workbook_rows(stream, hints, max_bytes, reader.notes)()))
    else:
        listed = reader.of_text(text_in(stream, hints))
    paths: dict[ClassPath, int] = {}
    for row, path in listed:
        if any(path) and paths.setdefault(tuple(map(unescaped, path)), row) and len(paths) > 2 * MAX_CLASSES:
            raise InvalidInput(f"A project can have at most {MAX_CLASSES:,} classes. The file has more.")
    if not paths:
        raise InvalidInput("The file lists no classes.")
    return paths, reader.notes


class _Reader:
    def __init__(self, hints: Hints, known: Parents) -> None:
        self._hints, self._known, self.notes = hints, known, list[str]()
        self._asked = [part.strip() for part in hints.label_column.split(",")] if hints.label_column else []

    def of_text(self, text: Text) -> Iterable[Listed]:
        if (syntax := syntax_of(text)) == "xml":
            raise InvalidInput("The file is XML. Give a list or a table: text, CSV, xlsx or JSON.")
        if syntax != "csv":
            return self._of_json(text, is_list=syntax == "json")
        with text.opened() as opened:
            whole = opened.read()
        if whole.lstrip().startswith("[") and (names := labels_in(whole.strip())) != [whole.strip()]:
            return self._of_paths(list(enumerate(names or [], start=1)))
        rows = _few(delimited_rows(text, self._hints)())
        wide = [cells for _, cells in rows if len(cells) > 1]
        # In a list, a comma is part of a name.
        are_paths = any(has_arrow(cell) for cells in wide for cell in cells.values())
        is_list = 2 * len(wide) <= len(rows) or (are_paths and len({len(cells) for _, cells in rows}) > 1)
        header = self._header(rows)
        if self._asked or not is_list or (header and len(header[1]) > 1):
            return self.of_table(rows)
        lines = enumerate(io.StringIO(whole, newline=None), start=1)
        indented = [(row, _indented(line)) for row, line in lines if row > (header[0] if header else 0)]
        return self._of_outline(_few(row for row in indented if row[1]))

    def of_table(self, rows: list[Row]) -> Iterable[Listed]:
        if self._asked and all(part.isdecimal() and int(part[:9]) > 0 for part in self._asked):
            return self._of_levels({}, [int(part[:9]) - 1 for part in self._asked], rows)
        if (found := self._header(rows)) is None:
            if self._asked:
                raise InvalidInput(f"No row has the titles {', '.join(map(repr, self._asked))}.")
            if all(len(cells) == 1 for _, cells in rows):
                return self._of_outline(rows)
            raise _which_columns(rows)
        header, below = found[1], [row for row in rows if row[0] > found[0] and row[1] != found[1]]
        for row, cells in below:
            if max(cells) > max(header) and max(cells) - 1 in cells:
                raise InvalidInput(f"Row {row} has more cells than the header. Put quotes around its name.")
        if self._asked:
            return self._of_levels(header, [_titled(header, [key(t)]) or 0 for t in self._asked], below)
        path, name, parent = (_titled(header, titles) for titles in (_PATHS, _NAMES, _PARENTS))
        ranks = rank_columns(header)
        if path is None and name is not None and parent is not None:
            self.notes.append(f"Classes are named by {header[name]!r}, and parents by {header[parent]!r}.")
            return _of_parents(below, name, parent, _titled(header, _IDS))
        if path is None and ranks:
            last = _titled(header, ("name", "label"))
            has_last = last is not None and key(header[ranks[-1]]) not in ("species", "subspecies")
            return self._of_levels(header, [*ranks, last or 0] if has_last else ranks, below)
        return self._of_levels(header, [(name or 0) if path is None else path], below)

    def _of_json(self, text: Text, is_list: bool) -> Iterable[Listed]:
        records = list_records(text) if is_list else object_records(text)
        if not is_list and (document := sole_object(records)):
            if lists := [value for value in document.values() if objects(value)]:
                records = list(enumerate(document.get("categories") or lists[0], start=1)).__iter__
            elif all(isinstance(value, list | dict | None) for value in document.values()):
                return enumerate(_nested(document, ()), start=1)
        table = json_table(records)
        if table.faults:
            raise InvalidInput("Row {}: {}.".format(*min(table.faults.items())))
        if any("children" in record for _, record in records()):
            return [(row, path) for row, record in records() for path in _with_children(record, ())]
        return self.of_table([(0, table.header), *_few(table.rows())])

    def _header(self, rows: list[Row]) -> Row | None:
        """The row with the most titles. One title alone must be in the first row, or a class could be it."""

        def titles_in(cells: Cells) -> int:
            keys = set(map(key, cells.values()))
            if self._asked:
                return 2 * keys.issuperset(map(key, self._asked))
            known = {column for column in cells if key(cells[column]) in (*_PATHS, *_NAMES, *_PARENTS, *_IDS)}
            ranks = rank_columns(cells)
            return len(known.union(ranks)) if known or len(ranks) > 1 else 0

        best = max(rows[:_ABOVE_HEADER], key=lambda row: titles_in(row[1]), default=None)
        if best is None or not (count := titles_in(best[1])):
            return None
        if count > 1:
            return best
        is_first = best is next((row for row in rows if len(row[1]) >= len(best[1])), None)
        is_clear = len(best[1]) == 1 or _titled(best[1], _PATHS) is not None or _has_one_name(best[1])
        return best if is_first and is_clear else None

    def _of_paths(self, texts: Sequence[tuple[int, str]]) -> list[Listed]:
        paths = split_paths([text for _, text in texts], self._known)
        return [(row, path) for (row, _), path in zip(texts, paths, strict=True)]

    def _of_outline(self, rows: list[Row]) -> Iterator[Listed]:
        """Each row has one cell, and lies below the last one that is further left."""
        if len({min(cells) for _, cells in rows}) < 2:
            yield from self._of_paths([(row, cells[min(cells)]) for row, cells in rows])
            return
        self.notes.append("A class that is indented lies below the one above it.")
        above: Cells = {}
        for row, cells in rows:
            above = {indent: name for indent, name in above.items() if indent < min(cells)} | cells
            yield row, tuple(above.values())

    def _of_levels(self, header: Cells, columns: Sequence[int], rows: list[Row]) -> Iterator[Listed]:
        named = ", ".join(repr(header[at]) if at in header else f"column {at + 1}" for at in columns)
        if len(columns) == 1:
            self.notes.append(f"Classes are named by {named}.")
            yield from self._of_paths(
                [(row, cells[columns[0]]) for row, cells in rows if columns[0] in cells]
            )
            return
        self.notes.append(f"The levels are {named}.")
        tops = Counter(cells.get(columns[0]) for _, cells in rows)
        # As in a pivot table, which writes each parent once.
        fills_down = 2 * tops.pop(None, 0) >= len(rows) and set(tops.values()) == {1}
        if fills_down:
            self.notes.append("Empty cells at the start of a row are read as those above them.")
        ranks, above = Ranks(header, columns), dict[int, str]()
        for row, cells in rows:
            first = next((at for at, column in enumerate(columns) if column in cells), 0)
            above = {c: above[c] for c in columns[:first] if fills_down and c in above} | cells
            yield row, ranks.path(above)


def _of_parents(rows: list[Row], name: int, parent: int, ids: int | None) -> Iterator[Listed]:
    """A parent is a name, or an id of another row."""
    rows = [(row, cells) for row, cells in rows if name in cells]
    by_id = {cells[ids]: cells for _, cells in rows if ids is not None and ids in cells}
    names = {cells[name] for _, cells in rows}
    for row, cells in rows:
        path, seen = [cells[name]], [cells]
        while (above := by_id.get(given := cells.get(parent, "").removesuffix(".0"))) is not None:
            path.append(above[name])
            if any(above is earlier for earlier in seen) or len(path) > MAX_LEVELS + 1:
                break
            seen.append(cells := above)
        else:
            given = cells.get(parent, "")
            if given in names or given.lower() not in _NO_PARENT:
                if by_id and given not in names and given.isdecimal():
                    raise InvalidInput(f"Row {row}: no class has the id {given}. Nothing was changed.")
                path.append(given)
        if len(path) == 2 and path[0] == path[1]:
            raise InvalidInput(f"Row {row}: the parents would form a cycle: {path[0]!r} under {path[0]!r}.")
        yield row, tuple(reversed(path))


def _nested(value: Any, above: ClassPath) -> Iterator[ClassPath]:
    """Names with their children, as in `{"bird": ["finch", "wren"]}`."""
    if isinstance(value, dict) and len(above) <= MAX_LEVELS:
        for name, children in value.items():
            yield (*above, name)
            yield from _nested(children, (*above, name))
    elif isinstance(value, list):
        for child in value:
            yield from _nested(child, above) if isinstance(child, dict) else [(*above, text_of(child))]
    elif text := text_of(value):
        yield (*above, text)


def _with_children(record: dict[str, Any], above: ClassPath) -> Iterator[ClassPath]:
    if not (name := next(filter(None, (text_of(record.get(title)) for title in (*_NAMES, "value"))), "")):
        raise InvalidInput("An object in the JSON has no name.")
    yield (path := (*above, name))
    children = record.get("children")
    for child in children if isinstance(children, list) and len(path) <= MAX_LEVELS else ():
        yield from _with_children(child, path) if isinstance(child, dict) else [(*path, text_of(child))]


def _few(rows: Iterable[Row]) -> list[Row]:
    if len(found := list(islice(rows, _MAX_ROWS + 1))) > _MAX_ROWS:
        raise InvalidInput(f"The file has over {_MAX_ROWS:,} rows. List each class once.")
    return [row for row in found if not next(iter(row[1].values())).startswith(("# ", "```"))]


def _titled(header: Cells, titles: Sequence[str]) -> int | None:
    columns = {key(title): column for column, title in sorted(header.items(), reverse=True)}
    return next((columns[title] for title in titles if title in columns), None)


def _has_one_name(header: Cells) -> bool:
    """Beside columns that are plainly no levels."""
    others = [title for title in map(key, header.values()) if title not in _NAMES]
    return len(others) < len(header) and all(
        title.startswith(("desc", "note", "comment", "colo", "count", "index")) for title in others
    )


def _indented(line: str) -> Cells:
    """Its text, in the column of its indent. One space before a name is a slip."""
    line = line.expandtabs(4).rstrip(" ,;\n")
    text = line.lstrip(" ,;")
    indent = 0 if line == f" {text}" else len(line) - len(text)
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    return filled([(indent, text[1:-1].replace('""', '"') if is_quoted else text)])


def _which_columns(rows: list[Row]) -> NeedsChoice:
    first, *others = [cells for _, cells in rows if len(cells) > 1]
    second, width = next(iter(others), first), max(max(cells) for _, cells in rows) + 1
    numbers = ",".join(str(column + 1) for column in range(min(width, MAX_LEVELS)))
    choices = [
        Choice(",".join(first.values()), "The first row is a header", " > ".join(second.values())),
        Choice(numbers, "The first row is a class", " > ".join(first.values())),
        *(Choice(title, f"Only {title}", second.get(column, "")) for column, title in first.items()),
    ]
    return NeedsChoice(
        "No header says which columns hold the classes. Give the levels from the top down as columns: their "
        f"titles, or their numbers ({numbers}) if there is no header. Or title two columns name and parent.",
        "columns",
        choices,
    )
