import csv
import io
from collections.abc import Iterator

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.digests import NOTHING
from fewlabels_core.finishing.certificates import MachineLabels, machine_labels
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, ImagePath, Label, LabelClass, Project

COLUMNS = ("file_name", "label", "source", "confidence", "sha256")
_FORMULA_STARTS = ("=", "+", "-", "@")
_IMAGES_PER_CHUNK = 5000


def csv_export(
    backend: Backend, project_id: str, verbatim: bool, with_machine: bool
) -> tuple[str, Iterator[str]]:
    """A file name, and the file in chunks."""
    with backend.read() as session:
        project = get_project(session, project_id)
        machine = machine_labels(backend.blobs, session, project)
    if not with_machine:
        machine.classes.fill(NOTHING)
    return f"{project.name}-labels.csv", _chunks(backend, project, machine, verbatim)


def _chunks(backend: Backend, project: Project, machine: MachineLabels, verbatim: bool) -> Iterator[str]:
    def cell(text: str | None) -> str | None:
        return f"'{text}" if text and not verbatim and text.lstrip().startswith(_FORMULA_STARTS) else text

    def answer(
        number: int, kind: str | None, label: str | None, source: str | None
    ) -> tuple[str | None, ...]:
        if kind is None and (position := machine.classes[number]) != NOTHING:
            return cell(project.all_classes[position].name), "model", f"{machine.confidence[number]:.3f}"
        return cell(label), None if kind == "skip" else source, None

    yield ",".join(COLUMNS) + "\r\n"
    query = (
        select(ImagePath.path, Image.sha256, Image.number, Label.kind, LabelClass.name, Label.source)
        .select_from(Image)
        .join(ImagePath)
        .outerjoin(Label, Label.image_id == Image.id)
        .outerjoin(LabelClass, LabelClass.id == Label.class_id)
        .where(Image.project_id == project.id, Image.state != "removed")
        .order_by(Image.number, ImagePath.path)
    )
    # A transaction for each chunk: one held open for a slow download would stop SQLite from trimming its log.
    for first in range(0, project.image_count, _IMAGES_PER_CHUNK):
        with backend.read() as session:
            last = min(first + _IMAGES_PER_CHUNK, project.image_count) - 1
            rows = session.execute(query.where(Image.number.between(first, last))).all()
        text = io.StringIO()
        csv.writer(text).writerows(
            (cell(path), *answer(number, kind, label, source), sha256)
            for path, sha256, number, kind, label, source in rows
        )
        yield text.getvalue()
