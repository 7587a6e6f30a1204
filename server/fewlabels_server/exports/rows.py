"""What every export is made from: a row for each path, with the label that stands and where it came from."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from fewlabels_core.backend import Backend
from fewlabels_core.digests import NOTHING
from fewlabels_core.finishing.certificates import IN_FORCE, certificates_in, machine_labels
from fewlabels_core.projects import get_project
from fewlabels_core.tables import Image, ImagePath, Label, LabelBatch, LabelEvent, LabelImport, User

_IMAGES_PER_CHUNK = 5000


class Row(NamedTuple):
    file_name: str
    label: str | None
    source: str | None
    confidence: float | None
    sha256: str
    answer: str | None = None
    annotator: str | None = None
    answered_at: datetime | None = None
    picked_by: str | None = None
    suggestion: str | None = None
    model_version: int | None = None
    certificate_id: str | None = None
    imported_from: str | None = None
    media_type: str = ""
    byte_size: int = 0
    # An image's first path stands for it where it appears only once.
    is_first_path: bool = True


COLUMNS = Row._fields[: Row._fields.index("answer")]
WITH_PROVENANCE = Row._fields[: Row._fields.index("media_type")]


class Rows:
    def __init__(self, backend: Backend, project_id: str, with_machine: bool) -> None:
        self.backend = backend
        with backend.read() as session:
            self.project = get_project(session, project_id)
            self.class_indexes = {named.name: index for index, named in enumerate(self.project.classes)}
            self._machine = machine_labels(backend.blobs, session, self.project)
            self._certificates = certificates_in(session, project_id, IN_FORCE)
        if not with_machine:
            self._machine.classes.fill(NOTHING)

    def chunks(self) -> Iterator[list[Row]]:
        """A transaction for each: one held open for a download would stop SQLite from trimming its log."""
        size, query = self.project.image_count, _query(self.project.id)
        for first in range(0, size, _IMAGES_PER_CHUNK):
            with self.backend.read() as session:
                names = {named.id: named.name for named in get_project(session, self.project.id).all_classes}
                last = min(first + _IMAGES_PER_CHUNK, size) - 1
                found = session.execute(query.where(Image.number.between(first, last))).all()
            yield [self._row(names, *record) for record in found]

    def __iter__(self) -> Iterator[Row]:
        return (row for chunk in self.chunks() for row in chunk)

    def images(self) -> Iterator[Row]:
        return (row for row in self if row.is_first_path)

    def _row(self, names: dict[str, str], *record: Any) -> Row:
        path, first_path, sha256, number, media_type, size, kind, class_id, source, *event = record
        row = Row(path, None, None, None, sha256, media_type=media_type, byte_size=size)
        row = row if path == first_path else row._replace(is_first_path=False)
        if kind:
            annotator, answered_at, picked_by, suggested_id, model_version, imported_from = event
            answer = kind, annotator, answered_at, picked_by, names.get(suggested_id), model_version
            label = names.get(class_id), None if kind == "skip" else source, None
            return Row(path, *label, sha256, *answer, None, imported_from, *row[-3:])
        if (position := self._machine.classes[number]) == NOTHING:
            return row
        certificate = self._certificates[self._machine.certificates[number]]
        return row._replace(
            label=self.project.all_classes[position].name,
            source="model",
            confidence=round(float(self._machine.confidence[number]), 3),
            answer="class",
            answered_at=certificate.ended_at,
            model_version=certificate.model_version,
            certificate_id=certificate.id,
        )


def _query(project_id: str) -> Select[*tuple[Any, ...]]:
    decided = (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number)
    return (
        select(ImagePath.path, Image.name, Image.sha256, Image.number, Image.media_type, Image.byte_size)
        .add_columns(Label.kind, Label.class_id, Label.source, User.name, LabelEvent.created_at)
        .add_columns(LabelEvent.picked_by, LabelEvent.suggested_class_id, LabelEvent.model_version)
        .add_columns(LabelImport.name)
        .select_from(Image)
        .join(ImagePath)
        .outerjoin(Label, Label.image_id == Image.id)
        .outerjoin(LabelEvent, decided)
        .outerjoin(User, User.id == LabelEvent.user_id)
        .outerjoin(LabelBatch, LabelBatch.id == LabelEvent.batch_id)
        .outerjoin(LabelImport, LabelImport.id == LabelBatch.import_id)
        .where(Image.project_id == project_id, Image.state != "removed")
        .order_by(Image.number, ImagePath.path)
    )
