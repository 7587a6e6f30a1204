"""The texts in files or in a table on this machine, read as a project would read them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fewlabels.files import Refuse, batches
from fewlabels.terminal.output import Failure
from fewlabels_core.errors import BadImage, FewlabelsError
from fewlabels_core.imports.texts.naming import row_name
from fewlabels_core.imports.texts.reading import TableOptions, find_reading
from fewlabels_core.imports.texts.rows import TextRows
from fewlabels_core.pool.ingest.text_files import check_text, read_text
from fewlabels_core.settings import Settings, load_settings
from fewlabels_core.text.paths import is_text_name

# Each with its name.
Texts = list[tuple[str, str]]
_OPTION = re.compile(r"\b(?:(text|name)_column|header as true or false)\b")


def given_texts(path: Path, files: Iterable[tuple[str, Path]], refuse: Refuse, **options: Any) -> Texts:
    """`files` are those under `path`. `options` say how a table is to be read."""
    asked = TableOptions(**options)
    try:
        settings = load_settings()
        if path.is_dir() and asked != TableOptions():
            raise Failure(f"{path} is a folder, and those options are for a table.")
        if path.is_dir() or (is_text_name(path.name) and asked == TableOptions()):
            return list(_in_files(files, refuse, settings))
        return list(_in_table(path, asked, refuse, settings))
    except FewlabelsError as error:
        cause = _OPTION.sub(
            lambda found: f"--{found[1]}-column" if found[1] else "--header or --no-header", str(error)
        )
        raise Failure(f"{path.name}: {cause}") from error
    except OSError as error:
        raise Failure(f"{path} cannot be read: {error.strerror}.") from error


def _in_files(
    files: Iterable[tuple[str, Path]], refuse: Refuse, settings: Settings
) -> Iterator[tuple[str, str]]:
    for name, file in files:
        if not is_text_name(name):
            refuse(name, "it is no .txt file; give a table by its own path")
            continue
        for [(_, data)] in batches([(name, file)], refuse):
            try:
                yield name, read_text(data, settings)
            except BadImage as error:
                refuse(name, str(error))


def _in_table(
    path: Path, options: TableOptions, refuse: Refuse, settings: Settings
) -> Iterator[tuple[str, str]]:
    with path.open("rb") as stream:
        reading = find_reading(stream, options, settings.max_label_file_bytes)
        with reading.opened(stream, settings.max_label_file_bytes) as grid:
            for row in TextRows(grid, reading):
                name = row_name(row, reading, path.name)
                try:
                    if row.fault:
                        raise BadImage(row.fault)
                    yield name, check_text(row.text, settings)
                except BadImage as error:
                    refuse(name, str(error))
