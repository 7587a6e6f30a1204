import csv
import io
from collections.abc import Iterator

from sqlalchemy import select

from fewlabels_core.backend import Backend
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, ImagePath, Label, LabelClass

COLUMNS = ("file_name", "label", "source", "confidence", "sha256")
_FORMULA_STARTS = ("=", "+", "-", "@")
_IMAGES_PER_CHUNK = 5000


def csv_export(backend: Backend, project_id: str, verbatim: bool) -> tuple[str, Iterator[str]]:
    """A file name, and the file in chunks."""
    with backend.read() as session:
        project = get_project(session, project_id)
    return f"{project.name}-labels.csv", _chunks(backend, project.id, project.image_count, verbatim)


def _chunks(backend: Backend, project_id: str, image_count: int, verbatim: bool) -> Iterator[str]:
    def cell(text: str | None) -> str | None:
        return f"'{text}" if text and not verbatim and text.lstrip().startswith(_FORMULA_STARTS) else text

    yield ",".join(COLUMNS) + "\r\n"
    query = (
        select(ImagePath.path, LabelClass.name, Label.source, Image.sha256)
        .select_from(Image)
        .join(ImagePath)
        .outerjoin(Label, (Label.image_id == Image.id) & (Label.kind != "skip"))
        .outerjoin(LabelClass, LabelClass.id == Label.class_id)
        .where(Image.project_id == project_id)
        .order_by(Image.number, ImagePath.path)
    )
    # A transaction for each chunk: one held open for a slow download would stop SQLite from trimming its log.
    for first in range(0, image_count, _IMAGES_PER_CHUNK):
        with backend.read() as session:
            rows = session.execute(
                query.where(Image.number.between(first, first + _IMAGES_PER_CHUNK - 1))
            ).all()
        text = io.StringIO()
        csv.writer(text).writerows(
            (cell(path), cell(label), source, None, sha256) for path, label, source, sha256 in rows
        )
        yield text.getvalue()
