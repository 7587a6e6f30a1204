from collections import Counter

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.imports.field_tables import FieldOptions, FieldTable, read_fields
from fewlabels_core.maintenance.undoing import undo_field_import
from fewlabels_core.pool.field_imports import count_replaced, delete_field, store_import
from fewlabels_core.pool.fields import CAPTURED_AT
from fewlabels_core.pool.name_fields import INHERITED, field_of
from fewlabels_core.projects import get_project, reading_project
from fewlabels_core.tables import FieldImport
from fewlabels_core.text.paths import clean_path, path_of_part, shortened
from fewlabels_server.fields.schemas import (
    FieldImportView,
    SidecarResult,
    SidecarUpload,
    TableColumn,
)
from fewlabels_server.imports.service import listed_problems, shown
from fewlabels_server.schemas import Page, PageRequest

_EXAMPLES = 4


def import_fields(backend: Backend, project_id: str, form: SidecarUpload) -> SidecarResult:
    options = FieldOptions(**form.model_dump(exclude={"file", "dry_run"}))
    table, import_id = read_fields(backend, project_id, form.file.file, options), None
    columns = _columns(backend, project_id, table)
    if table.by_image and not form.dry_run:
        name = shortened(clean_path(path_of_part(form.file.filename)))
        import_id = store_import(backend, project_id, name, table.by_image)
    return SidecarResult(
        id=import_id,
        dry_run=form.dry_run,
        images=len(table.by_image),
        fields=table.names,
        columns=columns,
        problem_count=len(table.problems),
        problems=listed_problems(table.problems),
        remedies=sorted(table.remedies),
        notes=[shown(note) for note in table.notes],
    )


def _columns(backend: Backend, project_id: str, table: FieldTable) -> list[TableColumn]:
    with reading_project(backend, project_id) as (session, project):
        replaced = count_replaced(session, project, table.by_image)
    columns = []
    for name in table.names:
        given = [
            own
            for fields in table.by_image.values()
            if (own := [v for key, v in fields.items() if field_of(key) == name and v != INHERITED])
        ]
        values = Counter(value for own in given for value in own)
        columns.append(
            TableColumn(
                name=name,
                is_new=name not in (*project.pool.field_names, CAPTURED_AT),
                images=len(given),
                replaced=replaced[name],
                distinct=len(values),
                examples=[value for value, _ in values.most_common(_EXAMPLES)],
            )
        )
    return columns


def list_imports(backend: Backend, project_id: str, paging: PageRequest) -> Page[FieldImportView]:
    with backend.read() as session:
        own = select(FieldImport).filter_by(project_id=get_project(session, project_id).id)
        return paging.fetch(session, own, FieldImport.id, FieldImportView.model_validate, newest_first=True)


def undo_import(backend: Backend, import_id: str) -> FieldImportView:
    undo_field_import(backend, import_id)
    return _import_view(backend, import_id)


def delete(backend: Backend, project_id: str, name: str) -> FieldImportView:
    return _import_view(backend, delete_field(backend, project_id, name))


def _import_view(backend: Backend, import_id: str) -> FieldImportView:
    with backend.read() as session:
        return FieldImportView.model_validate(session.get_one(FieldImport, import_id))
