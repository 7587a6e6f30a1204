"""What every export is made from: a row for each path, with the label that stands and where it came from."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import Select, null, select

from fewlabels_core.analyses import NOTHING
from fewlabels_core.backend import Backend
from fewlabels_core.certificates.certificates import in_force, labels_granted_by, provenance_of
from fewlabels_core.exports.splitting import NO_PART, PARTS, Parts
from fewlabels_core.pool.fields import CAPTURED_AT, fields_by_image
from fewlabels_core.pool.text_names import GIVEN_ORDER, name_ranges
from fewlabels_core.pool.texts import texts_by_id
from fewlabels_core.projects import get_project
from fewlabels_core.storage.arrays import padded
from fewlabels_core.tables import Image, ImagePath, Label, LabelBatch, LabelEvent, LabelImport, TextName, User
from fewlabels_core.taxonomy import JOINER, Taxonomy, read_taxonomy
from fewlabels_core.taxonomy.label_sets import LabelSet, positions_in
from fewlabels_core.text.csv_text import Prose

Layout = Literal["joined", "one-hot", "pairs"]
# The column with the classes that a multi-label project's label leaves open.
UNKNOWN = "unknown"
TEXT_COLUMN = "text"
_IMAGES_PER_CHUNK, _TEXTS_PER_CHUNK, _CELLS_PER_CHUNK = 5000, 1000, 1_000_000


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
    suggested_outcome: str | None = None
    media_type: str = ""
    byte_size: int = 0
    # An image's first path stands for it where it appears only once.
    is_first_path: bool = True
    id: str = ""
    # The values of `Rows.metadata_columns`.
    metadata: tuple[str | int | None, ...] = ()
    # Of a split.
    part: str | None = None
    # The names in `label`.
    labels: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.file_name


class _Worded(NamedTuple):
    labels: tuple[str, ...]
    # For the columns that the task and the layout add.
    cells: tuple[str | int | None, ...]


COLUMNS = Row._fields[: Row._fields.index("answer")]
WITH_PROVENANCE = Row._fields[: Row._fields.index("media_type")]


class Rows:
    def __init__(
        self,
        backend: Backend,
        project_id: str,
        with_machine: bool,
        with_metadata: bool = False,
        parts: Parts | None = None,
        level: int | None = None,
        layout: Layout = "joined",
        with_text: bool = False,
    ) -> None:
        """`parts` are a split's, by image number. `with_text` adds the texts, if any, and their fields."""
        self.backend, self._with_metadata, self._level, self._layout = backend, with_metadata, level, layout
        with backend.read() as session:
            self.project = get_project(session, project_id)
            self._taxonomy = Taxonomy.of(self.project)
            self._certificates = in_force(session, project_id) if with_machine else []
        self._shown = list(positions_in(self._taxonomy.down_to(level)))
        self.class_indexes = {
            self._taxonomy.rows[position].name: at for at, position in enumerate(self._shown)
        }
        self._machine = labels_granted_by(backend.blobs, self.project, self._certificates)
        self.parts = None if parts is None else padded(parts, self.project.pool.image_count, NO_PART)
        self._with_text = with_text and self.project.is_text
        own = ["split"] * (parts is not None) + [UNKNOWN] * self.project.is_multi_label
        text = [TEXT_COLUMN] * self._with_text
        self._fields = self.project.pool.field_names if with_metadata or text else []
        fields = [*([CAPTURED_AT, "group"] if with_metadata else ()), *self._fields]
        # No field can have "=" in its name.
        fields = text + [f"field={name}" if name.lower() in own + text else name for name in fields]
        taken = {name.lower() for name in (*WITH_PROVENANCE, *own, *fields)}
        classes = [f"class={name}" if name.lower() in taken else name for name in self.class_indexes]
        classes = classes if layout == "one-hot" else []
        self.metadata_columns, self.whole_numbers = [*own, *classes, *fields], [*classes, "group"]

    def chunks(self) -> Iterator[list[Row]]:
        """A transaction for each: one held open for a download would stop SQLite from trimming its log."""
        step = min(_IMAGES_PER_CHUNK, _CELLS_PER_CHUNK // (1 + len(self.metadata_columns)))
        for query in self._queries(step):
            rows = self._fetched(query)
            if self._layout == "pairs":
                rows = [row._replace(label=name) for row in rows for name in row.labels or (None,)]
            yield rows

    def by_hash(self, hashes: Collection[str]) -> tuple[dict[str, Row], set[str]]:
        """The rows of those that are in the pool, and the hashes of those that were removed."""
        with self.backend.read() as session:
            # By hash alone, as in an upload: PostgreSQL may not have counted the pool yet.
            found = select(Image.id, Image.sha256, Image.project_id, Image.number).where(
                Image.sha256.in_(hashes)
            )
            ids = {
                sha256: image_id
                for image_id, sha256, owner, number in session.execute(found)
                if owner == self.project.id and number < self.project.pool.image_count
            }
        query = _query(Image.name, null()).where(Image.id.in_(ids.values()))
        rows = {row.sha256: row for row in self._fetched(query)}
        return rows, ids.keys() - rows.keys()

    def _queries(self, step: int) -> Iterator[Select[*tuple[Any, ...]]]:
        if self.project.is_text:
            query = _query(TextName.path, TextName.fields).join(TextName, TextName.image_id == Image.id)
            # Those that came since have no place in the arrays.
            query = query.where(Image.number < self.project.pool.image_count).order_by(*GIVEN_ORDER)
            step = min(step, _TEXTS_PER_CHUNK)
            yield from (query.where(some) for some in name_ranges(self.backend, self.project.id, step))
            return
        query = _query(ImagePath.path, null()).join(ImagePath, ImagePath.image_id == Image.id)
        query = query.where(Image.project_id == self.project.id).order_by(Image.number, ImagePath.path)
        for first in range(0, size := self.project.pool.image_count, step):
            yield query.where(Image.number.between(first, min(first + step, size) - 1))

    def _fetched(self, query: Select[*tuple[Any, ...]]) -> list[Row]:
        with self.backend.read() as session:
            self._taxonomy = read_taxonomy(session, self.project.id)
            found = session.execute(query).all()
            ids = list({record.id for record in found})
            fields = fields_by_image(session, self.project, ids if self._fields else [])
            texts = texts_by_id(session, ids) if self._with_text else {}
        label_of, worded = cache(self._taxonomy.label), cache(self._worded)
        return [
            self._completed(row, worded(label), record, fields.get(record.id, {}), texts.get(record.id))
            for record in found
            for row, label in [self._row(label_of, *record[4:])]
        ]

    def _worded(self, label: LabelSet) -> _Worded:
        taxonomy, classes = self._taxonomy, self._taxonomy.down_to(self._level)
        cells: list[str | int | None] = []
        if self.project.is_multi_label:
            unknown = positions_in(classes & ~label.known if label.known else 0)
            cells.append(JOINER.join(taxonomy.rows[position].name for position in unknown) or None)
        if self._layout == "one-hot":
            cells += [label.yes >> at & 1 if label.known >> at & 1 else None for at in self._shown]
        return _Worded(tuple(taxonomy.names(label.only(classes))), tuple(cells))

    def _completed(
        self, row: Row, worded: _Worded, record: Any, fields: dict[str, str], text: str | None
    ) -> Row:
        # A row that repeats a text keeps the values that it came with.
        own = fields | (record.own_fields or {})
        captured_at = own.get(CAPTURED_AT, record.captured_at) or None
        metadata = (
            *((captured_at, record.group_number) if self._with_metadata else ()),
            *(own.get(name) or None for name in self._fields),
        )
        metadata = metadata if text is None else (Prose(text), *metadata)
        metadata, part = (*worded.cells, *metadata), None
        if self.parts is not None:
            place = self.parts[record.number]
            part = PARTS[place] if place != NO_PART and row.answer in ("class", "none") else None
            metadata = part, *metadata
        label = JOINER.join(worded.labels) or None
        return row._replace(id=record.id, label=label, labels=worded.labels, metadata=metadata, part=part)

    def __iter__(self) -> Iterator[Row]:
        return (row for chunk in self.chunks() for row in chunk)

    def images(self) -> Iterator[Row]:
        return (row for row in self if row.is_first_path)

    def _row(
        self, label_of: Callable[[str | None, str | None], LabelSet], *record: Any
    ) -> tuple[Row, LabelSet]:
        path, first_path, sha256, number, media_type, size, kind, class_id, multi_hot, source, *event = record
        row = Row(path, None, None, None, sha256, media_type=media_type, byte_size=size)
        row, code = (
            row if path == first_path else row._replace(is_first_path=False),
            self._machine.classes[number],
        )
        has_label = multi_hot or kind in ("class", "none")
        label, taxonomy = label_of(class_id, multi_hot) if has_label else LabelSet(), self._taxonomy
        if kind and (kind != "partial" or code == NOTHING):
            annotator, answered_at, picked_by, *suggested, model_version, imported_from, abstention = event
            suggested_id, suggested_set = suggested
            suggestion = taxonomy.rows[taxonomy.positions[suggested_id]].name if suggested_id else None
            return row._replace(
                source=source if has_label else None,
                answer=kind,
                annotator=annotator,
                answered_at=answered_at,
                picked_by=picked_by,
                suggestion=taxonomy.caption(label_of(None, suggested_set)) if suggested_set else suggestion,
                model_version=model_version,
                imported_from=imported_from,
                suggested_outcome="class" if suggested_id else abstention,
            ), label
        if code == NOTHING:
            return row, label
        certificate = self._certificates[self._machine.certificates[number]]
        version, given_at = provenance_of(self.backend.blobs, certificate, number)
        # It yields to a partial answer class by class.
        label = taxonomy.today(
            self._machine.book.said(taxonomy, code).overlaid(LabelSet.parse(multi_hot or ""))
        )
        return row._replace(
            source="model",
            confidence=round(float(self._machine.confidence[number]), 3),
            answer="class" if label.yes else "none",
            answered_at=given_at,
            model_version=version,
            certificate_id=certificate.id,
        ), label


def _query(path: Any, own_fields: Any) -> Select[*tuple[Any, ...]]:
    """It has yet to be joined to the table of `path`."""
    decided = (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number)
    return (
        select(Image.id, Image.captured_at, Image.group_number, own_fields.label("own_fields"))
        .add_columns(
            path.label("path"), Image.name, Image.sha256, Image.number, Image.media_type, Image.byte_size
        )
        .add_columns(
            Label.kind, Label.class_id, Label.multi_hot, Label.source, User.name, LabelEvent.created_at
        )
        .add_columns(
            LabelEvent.picked_by,
            LabelEvent.suggested_class_id,
            LabelEvent.suggested_set,
            LabelEvent.model_version,
        )
        .add_columns(LabelImport.name, LabelEvent.abstention)
        .select_from(Image)
        .outerjoin(Label, Label.image_id == Image.id)
        .outerjoin(LabelEvent, decided)
        .outerjoin(User, User.id == LabelEvent.user_id)
        .outerjoin(LabelBatch, LabelBatch.id == LabelEvent.batch_id)
        .outerjoin(LabelImport, LabelImport.id == LabelBatch.import_id)
        .where(Image.state != "removed")
    )
