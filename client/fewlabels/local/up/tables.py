"""Loads the table of texts that `fewlabels up` was given."""

from pathlib import Path
from typing import IO, Any

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.classes.tasks import set_task
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.texts.reading import Reading, TableOptions
from fewlabels_core.imports.texts.storing import check_table, hash_of, import_table, newest_tables
from fewlabels_core.projects import get_project
from fewlabels_core.projects.classes import ensure_classes, unknown_to
from fewlabels_core.projects.creation import create_project
from fewlabels_core.tables import Project, TextTable
from fewlabels_core.tables.project_parts import TEXT, Task
from fewlabels_core.text.choices import NeedsChoice
from fewlabels_core.text.paths import clean_path, shortened
from fewlabels_core.text.printable import printable


def load_table(
    backend: Backend, file: Path, options: TableOptions, classes: list[str], task: Task | None
) -> str:
    """Returns the project's id. Each column of texts in a file has a project of its own."""
    name, prefix = shortened(clean_path(file.name)), f"table:{file.as_uri()}#"
    with _opened(file) as stream:
        earlier = _earlier_table(backend, prefix, name)
        is_unchanged = earlier and earlier.sha256 == hash_of(stream) and options == TableOptions()
        last = Reading(**earlier.reading) if earlier else None
        reading = last if last and is_unchanged else _reading(backend, stream, name, options, last)
        with backend.write() as session:
            known = session.scalar(select(Project.id).filter_by(source=prefix + reading.text_title))
            is_another = last and last.text_title != reading.text_title
            title = shortened(f"{name}: {reading.text_title}") if is_another else name
            project = (
                get_project(session, known)
                if known
                else create_project(session, title, [], prefix + reading.text_title, media=TEXT)
            )
            if task:
                set_task(session, project, task)
            ensure_classes(session, project, unknown_to(project, classes))
        if not (earlier and earlier.is_loaded and reading == last and earlier.sha256 == hash_of(stream)):
            import_table(backend, project.id, None, stream, name, reading, None, {})
    print(printable(f"The texts are those in the column {reading.text_title!r} of {name}."))
    return project.id


def _opened(file: Path) -> IO[bytes]:
    try:
        return file.open("rb")
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}.") from None


def _earlier_table(backend: Backend, prefix: str, name: str) -> TextTable | None:
    with backend.read() as session:
        ids = session.scalars(
            select(Project.id).where(Project.source.startswith(prefix, autoescape=True))
        ).all()
        newest = [session.scalar(newest_tables(one).filter_by(name=name).limit(1)) for one in ids]
    return max(filter(None, newest), key=lambda table: table.uploaded_at, default=None)


def _reading(
    backend: Backend, stream: IO[bytes], name: str, options: TableOptions, last: Reading | None
) -> Reading:
    """A question that was answered for an earlier state of the file is not asked again."""
    answers: dict[str, Any] = {}
    if last:
        answers = {"header": last.has_header, "sheet": last.sheet, "encoding": last.encoding}
        options = options._replace(text_column=options.text_column or last.text_title)
    while True:
        try:
            return check_table(stream, name, options, backend.settings.max_label_file_bytes)
        except NeedsChoice as asked:
            if getattr(options, asked.option) is None and answers.get(asked.option) is not None:
                options = options._replace(**{asked.option: answers[asked.option]})
                continue
            flag = f"--{asked.option.replace('_', '-')}"
            message = (
                str(asked).replace(f"as {asked.option}", f"as {flag}").replace("Give header", "Give --header")
            )
            raise InvalidInput(message if flag in message else f"{message} The option is {flag}.") from None
