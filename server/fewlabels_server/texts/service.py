import json
from functools import partial

from fewlabels_core.backend import Backend
from fewlabels_core.errors import InvalidInput
from fewlabels_core.pool.fields import field_name, field_value, with_names
from fewlabels_core.pool.ingest.files import BATCH_TEXTS, Ingest
from fewlabels_core.pool.ingest.records import IncomingText
from fewlabels_core.pool.ingest.texts import require_texts
from fewlabels_core.projects import reading_project
from fewlabels_core.tables import User
from fewlabels_server.images.schemas import FileResult, UploadResults
from fewlabels_server.texts.schemas import NewText, NewTexts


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


def _incoming(given: NewText) -> IncomingText:
    name, text, fields = "" if given.name is None else str(given.name), given.text or "", {}
    try:
        for title, value in given.fields.items():
            shown = "" if value is None else value if isinstance(value, str) else json.dumps(value)
            fields[field] = field_value(field := field_name(title), shown)
    except InvalidInput as error:
        return IncomingText(name, text, fault=str(error))
    return IncomingText(name, text, fields or None)
