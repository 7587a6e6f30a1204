from sqlalchemy import func, select

from fewlabels_core.backend import Backend
from fewlabels_core.label_files.entries import Hints
from fewlabels_core.metadata.sidecars import read_sidecar, store_sidecar
from fewlabels_core.projects import get_project
from fewlabels_core.tables import ImageField
from fewlabels_server.fields.schemas import MOST_VALUES, FieldValue, FieldView, SidecarResult, SidecarUpload
from fewlabels_server.imports.service import listed_problems
from fewlabels_server.schemas import Page


def import_fields(backend: Backend, project_id: str, form: SidecarUpload) -> SidecarResult:
    hints = Hints(form.file_column, sheet=form.sheet, encoding=form.encoding)
    sidecar = read_sidecar(backend, project_id, form.file.file, hints)
    if not form.dry_run:
        store_sidecar(backend, project_id, sidecar)
    return SidecarResult(
        dry_run=form.dry_run,
        images=len(sidecar.by_image),
        fields=sidecar.names,
        problem_count=len(sidecar.problems),
        problems=listed_problems(sidecar.problems),
        notes=sidecar.notes,
    )


def list_fields(backend: Backend, project_id: str) -> Page[FieldView]:
    counts = select(ImageField.value, func.count().label("images")).group_by(ImageField.value)
    counts = counts.order_by(ImageField.value).limit(MOST_VALUES + 1)
    items = []
    with backend.read() as session:
        for name in get_project(session, project_id).field_names:
            rows = session.execute(counts.filter_by(project_id=project_id, name=name)).all()
            values = [FieldValue.model_validate(row) for row in rows] if len(rows) <= MOST_VALUES else []
            items.append(FieldView(name=name, values=values))
    return Page(items=items)
