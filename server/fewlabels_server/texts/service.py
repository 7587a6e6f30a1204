import json
from functools import partial

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.texts.storing import check_table, import_table
from fewlabels_core.pool.fields import field_name, field_value, with_names
from fewlabels_core.pool.ingest.files import BATCH_TEXTS, Ingest
from fewlabels_core.pool.ingest.records import IncomingText
from fewlabels_core.pool.ingest.texts import require_texts
from fewlabels_core.projects import reading_project
from fewlabels_core.tables import TextTable, User
from fewlabels_core.text.paths import clean_path, path_of_part, shortened
from fewlabels_server.images.schemas import FileResult, UploadResults
from fewlabels_server.jobs.schemas import JobView
from fewlabels_server.schemas import Page, PageRequest
from fewlabels_server.texts.schemas import NewText, NewTexts, TextTableUpload, TextTableView


def add_texts(backend: Backend, caller: User, project_id: str, body: NewTexts) -> UploadResults:
    common = body.fields()
    texts = [_incoming(text) for text in body.texts]
    with reading_project(backend, project_id) as (_, project):
        require_texts(project)
        with_names(project, [*common, *(name for text in texts for name in text.fields or ())])
    transaction = partial(backend.write, project_id)
    ingest = Ingest(backend, project_id, caller.id, None, transaction, common, batch_size=BATCH_TEXTS)
    outcomes = [outcome for batch in ingest.batches(texts) for outcome in batch]
    return UploadResults(results=[FileResult.model_validate(outcome) for outcome in outcomes])


def upload_table(backend: Backend, caller: User, project_id: str, form: TextTableUpload) -> JobView:
    with reading_project(backend, project_id) as (_, project):
        require_texts(project)
        with_names(project, form.fields())
    name = shortened(clean_path(path_of_part(form.file.filename)).rpartition("/")[2])
    options = form.options()
    reading = check_table(form.file.file, name, options, backend.settings.max_label_file_bytes)
    job = import_table(
        backend,
        project_id,
        caller.id,
        form.file.file,
        name,
        reading,
        form.label_column or None,
        form.fields(),
    )
    return JobView.model_validate(job)


def list_tables(backend: Backend, project_id: str, paging: PageRequest) -> Page[TextTableView]:
    with reading_project(backend, project_id) as (session, project):
        own = select(TextTable).filter_by(project_id=project.id).where(TextTable.row_count.is_not(None))
        return paging.fetch(session, own, TextTable.id, TextTableView.model_validate, newest_first=True)


def _incoming(given: NewText) -> IncomingText:
    name, text, fields = "" if given.name is None else str(given.name), given.text or "", {}
    try:
        for title, value in given.fields.items():
            shown = "" if value is None else value if isinstance(value, str) else json.dumps(value)
            field = field_name(title)
            fields[field] = field_value(field, shown)
    except InvalidInput as error:
        return IncomingText(name, text, fault=str(error))
    return IncomingText(name, text, fields or None)
