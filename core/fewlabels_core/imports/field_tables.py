"""Reads a table with a row for each image and a column for each field."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.formats.dates import DateOrder, Dates
from fewlabels_core.imports.formats.entries import Entry, FindText, Hints
from fewlabels_core.imports.formats.image_columns import ImageColumns, name_columns, with_folders
from fewlabels_core.imports.formats.reading import read_table
from fewlabels_core.imports.formats.table_entries import too_wide
from fewlabels_core.imports.formats.tables import Row, Table
from fewlabels_core.imports.formats.titles import key, label_word, names_rows
from fewlabels_core.imports.matching import Refusal, match_all
from fewlabels_core.imports.pool_names import Match, PoolImage, PoolNames, pool_images
from fewlabels_core.imports.pool_texts import text_finder
from fewlabels_core.pool.fields import CAPTURED_AT, field_name, field_value, with_names
from fewlabels_core.pool.name_fields import INHERITED, field_of, name_key, repeated_names
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Project
from fewlabels_core.text.csv_text import has_inner_marks, unescaped
from fewlabels_core.text.look_alikes import likeness, tidy, usual_spellings
from fewlabels_core.text.wording import errors_worded, worded_around_quotes

# With more rows than this and hardly a value twice, a column holds ids, in which case may count.
_FEW_ROWS = 20


@dataclass(frozen=True)
class FieldOptions:
    file_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    ignore_folders: bool = False
    verbatim: bool = False
    # Names of fields.
    leave_out: Sequence[str] = ()


@dataclass
class FieldTable:
    names: list[str] = field(default_factory=list)
    by_image: dict[str, dict[str, str]] = field(default_factory=dict)
    # Row, image name and reason.
    problems: list[tuple[int, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The options that would settle some of the problems.
    remedies: set[str] = field(default_factory=set)


def read_fields(backend: Backend, project_id: str, stream: IO[bytes], options: FieldOptions) -> FieldTable:
    with backend.read() as session:
        project, known = get_project(session, project_id), pool_images(session, project_id)
        repeated = repeated_names(session, project_id)
    if not known:
        raise InvalidInput(f"The pool is empty. Upload the {project.pool.media}s first, then their fields.")
    limit = backend.settings.max_label_file_bytes
    with errors_worded(media := project.pool.media):
        found = fields_in(
            stream, project, known, options, limit, text_finder(backend, project, known), repeated
        )
    found.notes = [worded_around_quotes(note, media) for note in found.notes]
    found.problems = [(row, name, worded_around_quotes(cause, media)) for row, name, cause in found.problems]
    return found


def fields_in(
    stream: IO[bytes],
    project: Project,
    known: Sequence[PoolImage],
    options: FieldOptions,
    max_bytes: int,
    find_text: FindText | None = None,
    repeated: Mapping[str, Sequence[str]] | None = None,
) -> FieldTable:
    """`repeated` has the names of the texts that have several, by image id."""
    pool, found = PoolNames(known, options.ignore_folders), FieldTable()
    hints = Hints(
        options.file_column,
        sheet=options.sheet,
        encoding=options.encoding,
        knows_image=pool.knows,
        names_folders=pool.names_folders,
        as_folder=pool.as_folder,
        find_text=find_text,
    )
    table, syntax = read_table(stream, hints, max_bytes, found.notes)
    if not table.header:
        raise InvalidInput("The table needs a header with at least two titles, such as file_name,camera.")
    images = name_columns(table, hints)
    images = with_folders(table, hints, images, [c for c in table.columns if label_word(table.title(c))])
    found.notes.append(f"{images.described(table)}.")
    rows = list(table.rows())
    inner_marks = has_inner_marks(cell for _, cells in [(0, table.header), *rows] for cell in cells.values())

    def plain(cell: str) -> str:
        return unescaped(cell, inner_marks) if syntax == "csv" and not options.verbatim else cell

    columns = _field_columns(table, images, plain, project.pool.field_names, found.notes)
    if unknown := set(options.leave_out) - set(columns.values()):
        raise InvalidInput(f"leave_out: the table has no field {min(unknown)!r}.")
    columns = {column: name for column, name in columns.items() if name not in options.leave_out}
    found.names = list(columns.values())
    with_names(project, found.names)
    is_exact = options.verbatim or (images.hash is not None and bool(table.titled(["source"])))
    readers = {
        column: field_reader(
            name, [plain(cells[column]) for _, cells in rows if column in cells], options, is_exact
        )
        for column, name in columns.items()
    }
    last = max(table.last_column(), images.file or 0)
    naming = [column for column in table.columns if names_rows(table.title(column))]
    for (row, cells), name, match in _matched(pool, rows, table, hints, images, plain):
        try:
            if max(cells) > last:
                raise InvalidInput(too_wide(cells, last))
            if isinstance(match, Refusal):
                found.remedies.update(filter(None, [match.option]))
                raise InvalidInput(match)
            fields = {columns[at]: readers[at](plain(cell)) for at, cell in cells.items() if at in columns}
            if names := (repeated or {}).get(match.image_id):
                said = [match.path] if match.path else [plain(cells[at]) for at in naming if at in cells]
                fields = _under_name(fields, names, next((one for one in said if one in names), None))
            earlier = found.by_image.setdefault(match.image_id, {})
            if differing := [title for title in fields if earlier.get(title, fields[title]) != fields[title]]:
                raise InvalidInput(f"an earlier row gives the same image another {field_of(differing[0])}")
            earlier |= {title: value for title, value in fields.items() if value}
        except InvalidInput as error:
            found.problems.append((row, name, str(error)))
    found.problems += [(row, "", cause) for row, cause in table.faults.items()]
    found.by_image = {image_id: fields for image_id, fields in found.by_image.items() if fields}
    return found


def _under_name(fields: dict[str, str], names: Sequence[str], name: str | None) -> dict[str, str]:
    """A row that names none of a text's rows speaks for them all."""
    if name is None:
        given = [title for title, value in fields.items() if value]
        return fields | {name_key(title, later): INHERITED for title in given for later in names[1:]}
    return fields if name == names[0] else {name_key(title, name): value for title, value in fields.items()}


def _matched(
    pool: PoolNames,
    rows: Sequence[Row],
    table: Table,
    hints: Hints,
    images: ImageColumns,
    plain: Callable[[str], str],
) -> Iterator[tuple[Row, str, Match | Refusal]]:
    entries = [
        images.entry(
            Entry(row, "blank", images.name(cells), sha256=images.sha256(cells)), cells, table, hints
        )
        for row, cells in rows
    ]
    matches = match_all(pool, entries, lambda name: [plain(name), name, unescaped(name)])
    return zip(rows, (entry.name or entry.sha256 for entry in entries), matches, strict=True)


def field_reader(name: str, cells: list[str], options: FieldOptions, is_exact: bool) -> Callable[[str], str]:
    counts = Counter(cells)
    if name == CAPTURED_AT:
        return Dates(counts, options.date_order).iso
    are_ids = len(cells) > _FEW_ROWS and len(counts) > 0.9 * len(cells)
    usual = {} if is_exact or are_ids else usual_spellings(counts)
    return lambda cell: field_value(name, usual.get(cell, cell))


def field_title(title: str, known: Sequence[str]) -> str:
    """The field that a column means. `known` are the project's."""
    if title not in known:
        title = next((name for name in reversed(known) if likeness(name) == likeness(title)), tidy(title))
    return field_name(CAPTURED_AT if key(title) == key(CAPTURED_AT) else title)


def _field_columns(
    table: Table, images: ImageColumns, plain: Callable[[str], str], known: Sequence[str], notes: list[str]
) -> dict[int, str]:
    columns: dict[int, str] = {}
    left_out, last = [], table.last_column()
    for column in table.columns:
        if column in (images.file, images.hash) or column > last:
            continue
        try:
            columns[column] = field_title(plain(table.title(column)), known)
        except InvalidInput as error:
            left_out.append(f"Column {column + 1} is left out. {error}")
    if len(set(columns.values())) < len(columns):
        raise InvalidInput("Two columns have the same title. Nothing was imported.")
    if not columns:
        raise InvalidInput(" ".join(["The table has no column that could be a field.", *left_out[:20]]))
    notes += left_out[:20]
    return columns
