from fewlabels_core.backend import Backend
from fewlabels_core.catalog import POOL_ENCODERS
from fewlabels_core.imports import vectors
from fewlabels_core.imports.formats.vector_files import VectorOptions, read_vectors
from fewlabels_core.projects import get_project
from fewlabels_core.settings import MULTILINGUAL, SENTENCE, model_name
from fewlabels_core.tables.project_parts import TEXT, Media
from fewlabels_core.text.paths import clean_path, path_of_part, shortened
from fewlabels_server.encoders.schemas import EncoderView, VectorResult, VectorUpload
from fewlabels_server.schemas import Page

_DESCRIPTIONS = {
    SENTENCE: "A pretrained sentence encoder. The usual one knows English best.",
    MULTILINGUAL: "A pretrained sentence encoder for other languages, or several.",
}


def list_encoders(backend: Backend, media: Media) -> Page[EncoderView]:
    settings, is_text = backend.settings, media == TEXT
    offered = settings.offered_text_encoders if is_text else settings.offered_encoders
    other = "A pretrained language model." if is_text else ""
    items = [
        EncoderView(name=name, model=model_name(each), description=_DESCRIPTIONS.get(name, other))
        for name, each in offered.items()
    ]
    fitted = POOL_ENCODERS.items() if is_text else ()
    return Page(items=items + [EncoderView(name=name, model="", description=about) for name, about in fitted])


def import_vectors(backend: Backend, project_id: str, form: VectorUpload) -> VectorResult:
    with backend.read() as session:
        get_project(session, project_id)
    options = VectorOptions(**form.model_dump(exclude={"file", "names", "alone"}))
    names, limit = form.names.file if form.names else None, backend.settings.max_label_file_bytes
    file = read_vectors(form.file.file, names, options, limit)
    name = shortened(clean_path(path_of_part(form.file.filename)))
    return VectorResult(
        **vectors.import_vectors(backend, project_id, name, file, options, form.alone)._asdict()
    )
