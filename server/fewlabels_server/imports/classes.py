"""A file of classes, into a project's tree."""

from contextlib import suppress

from fewlabels_core.backend import Backend
from fewlabels_core.classes.paths import Arrangement, arrange, parents_in
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.class_files import read_class_file
from fewlabels_core.imports.formats.entries import Hints
from fewlabels_core.projects import changing_project, get_project
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_server.imports.schemas import ClassImportResult, ClassUpload, PlacedClass
from fewlabels_server.imports.service import shown


class _Previewed(Exception):
    """Rolls the transaction back."""


def import_classes(backend: Backend, project_id: str, form: ClassUpload) -> ClassImportResult:
    with backend.read() as session:
        known = parents_in(Taxonomy.of(get_project(session, project_id)))
    hints = Hints(label_column=form.columns, sheet=form.sheet, encoding=form.encoding)
    paths, notes = read_class_file(form.file.file, hints, known, backend.settings.max_label_file_bytes)
    with suppress(_Previewed), changing_project(backend, project_id, alone=True) as (session, project):
        tree, listed = Arrangement(parents_in(Taxonomy.of(project)), paths, form.verbatim), set[str]()
        for path, row in paths.items():
            try:
                listed.add(tree.place(path))
            except InvalidInput as error:
                raise InvalidInput(f"Row {row}: {error} Nothing was changed.") from error
        # A preview meets every refusal that the import would.
        arrange(session, project, tree.parents)
        if form.dry_run:
            raise _Previewed
    return ClassImportResult(
        dry_run=form.dry_run,
        added=[PlacedClass(name=name, parent=tree.parents[name]) for name in tree.added],
        moved=[PlacedClass(name=name, parent=tree.parents[name]) for name in tree.moved],
        unchanged=len(listed.difference(tree.added, tree.moved)),
        notes=[shown(note) for note in (*notes, *tree.notes())],
    )
