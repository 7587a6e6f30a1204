from collections import Counter
from collections.abc import Iterable

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.imports.labels.applying import apply_import
from fewlabels_core.imports.labels.plan import ImportOptions
from fewlabels_core.imports.labels.planning import plan_import
from fewlabels_core.projects import get_project
from fewlabels_core.tables import LabelImport, User
from fewlabels_core.text.paths import clean_path, path_of_part, shortened
from fewlabels_server.imports.schemas import (
    MAX_LISTED_PROBLEMS,
    ImportedClass,
    ImportResult,
    ImportView,
    LabelUpload,
    RowProblem,
)
from fewlabels_server.schemas import Page, PageRequest

_MAX_SHOWN_LETTERS = 2000


def import_labels(backend: Backend, caller: User, project_id: str, form: LabelUpload) -> ImportResult:
    options = ImportOptions(**form.model_dump(exclude={"file", "dry_run"}))
    plan, import_id = plan_import(backend, project_id, form.file.file, options), None
    if (plan.claims or plan.parents) and not form.dry_run:
        name = shortened(clean_path(path_of_part(form.file.filename)))
        import_id = apply_import(backend, project_id, caller.id, name, plan, form.overwrite)
    skipped = sum(claim.entry.kind == "skip" for claim in plan.claims)
    labels, new = Counter(name for c in plan.claims for name in c.entry.names), set(plan.new_classes)
    return ImportResult(
        id=import_id,
        dry_run=form.dry_run,
        imported=len(plan.claims) - skipped,
        partial=sum(claim.is_partial for claim in plan.claims),
        skipped=skipped,
        unchanged=plan.counts["unchanged"],
        blank=plan.counts["blank"],
        problem_count=len(plan.problems),
        problems=listed_problems(plan.problems),
        remedies=sorted(plan.remedies),
        classes=[
            ImportedClass(name=name, labels=labels[name], is_new=name in new)
            for name in sorted({*labels, *new}, key=lambda name: (name.casefold(), name))
        ],
        format=plan.format,
        notes=[shown(note) for note in plan.notes],
    )


def list_imports(backend: Backend, project_id: str, paging: PageRequest) -> Page[ImportView]:
    with backend.read() as session:
        own = select(LabelImport).filter_by(project_id=get_project(session, project_id).id)
        return paging.fetch(session, own, LabelImport.id, ImportView.model_validate, newest_first=True)


def listed_problems(problems: Iterable[tuple[int, str, str]]) -> list[RowProblem]:
    return [
        RowProblem(row=row, name=shown(name), reason=shown(reason))
        for row, name, reason in sorted(problems)[:MAX_LISTED_PROBLEMS]
    ]


def shown(text: str) -> str:
    """A JSON file can hold half of a character, which no answer may."""
    return text[:_MAX_SHOWN_LETTERS].encode(errors="replace").decode()
