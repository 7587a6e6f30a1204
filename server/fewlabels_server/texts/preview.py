"""A table's first rows, by which someone chooses its columns."""

from itertools import islice

from pydantic import Field

from fewlabels_core.backend import Backend
from fewlabels_core.imports.formats.tables import TOP_ROWS, Table
from fewlabels_core.imports.texts.rows import TextRows
from fewlabels_core.imports.texts.storing import check_table
from fewlabels_core.pool.ingest.texts import require_texts
from fewlabels_core.projects import reading_project
from fewlabels_core.text.choices import NeedsChoice
from fewlabels_core.text.paths import path_of_part
from fewlabels_core.text.printable import printable
from fewlabels_server.schemas import View
from fewlabels_server.texts.schemas import TextTableUpload

_ROWS, _CELL_LENGTH, _COLUMNS = 4, 200, 200


class PreviewColumn(View):
    value: str = Field(description="What names it as `text_column`, `name_column` or `label_column`.")
    title: str
    cells: list[str] = Field(description=f"The beginnings of its first {_ROWS} cells.")


class TablePreview(View):
    columns: list[PreviewColumn] = Field(description=f"The first {_COLUMNS}.")
    text_column: str | None = Field(description="Null if the table leaves that open.")
    name_column: str | None


def preview_table(backend: Backend, project_id: str, form: TextTableUpload) -> TablePreview:
    with reading_project(backend, project_id) as (_, project):
        require_texts(project)
    stream, name, limit = (
        form.file.file,
        path_of_part(form.file.filename),
        backend.settings.max_label_file_bytes,
    )
    options, is_open = form.options(), False
    try:
        reading = check_table(stream, name, options, limit)
    except NeedsChoice as question:
        if question.option != "text_column" or options.text_column:
            raise
        # Any column will do to find the rows.
        reading, is_open = check_table(stream, name, options._replace(text_column="1"), limit), True
    with reading.opened(stream, limit) as grid:
        found = TextRows(grid, reading)
        rows = [(row.number, row.cells) for row in islice(found, TOP_ROWS)]
    table = Table(found.header, rows.__iter__)
    columns = [
        PreviewColumn(
            value=table.option_for(column),
            title=printable(table.title(column)[:_CELL_LENGTH]) or f"Column {column + 1}",
            cells=[
                printable(" ".join(cells.get(column, "")[:_CELL_LENGTH].split())) for _, cells in rows[:_ROWS]
            ],
        )
        for column in table.columns[:_COLUMNS]
    ]
    return TablePreview(
        columns=columns,
        text_column=None if is_open else reading.text_title,
        name_column=None if reading.name_column is None else table.option_for(reading.name_column),
    )
