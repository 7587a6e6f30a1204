"""Writes the current model's probabilities for every path of the pool."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from sqlalchemy import Select, null, select

from fewlabels_core.catalog import OUTCOMES, Outcome
from fewlabels_core.errors import Conflict
from fewlabels_core.jobs.kinds import Table
from fewlabels_core.pool.text_names import GIVEN_ORDER, name_ranges
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Image, ImagePath, ModelVersion, Project, Text, TextName
from fewlabels_core.taxonomy import JOINER
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_core.text.csv_text import Prose, csv_lines
from fewlabels_core.text.wording import worded
from fewlabels_worker.embedding.snapshots import ABSENT, Pools
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.models.without_removed import begin_export, finish_export
from fewlabels_worker.runtime.run import Run

_PROBABILITIES_AT_ONCE, _TEXTS_AT_ONCE = 2**17, 2000
_DIGITS = 6


class Prediction(NamedTuple):
    """It has no prediction while the model has not seen the image embedded yet."""

    file_name: str
    sha256: str
    prediction: str | None
    confidence: float | None
    probabilities: dict[str, float] | None
    outcome: Outcome | None
    text: str | None

    def as_record(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "text" or value}

    def as_cells(self, classes: list[str]) -> list[Any]:
        text = [Prose(self.text)] if self.text else []
        return [*self[:4], *map((self.probabilities or {}).get, classes), self.outcome, *text]


def export_predictions(run: Run[Table]) -> None:
    begin_export(run)
    with run.backend.read() as session:
        project = run.project(session)
        version = session.get_one(ModelVersion, (project.id, project.model.model_version))
        classes = [named.name for named in project.classes]
    if version.weights_key is None:
        raise Conflict(
            worded("This project has no model any more. Label some images first.", project.pool.media)
        )
    name, result = (
        f"predictions.{run.params.format}",
        {"model_version": version.number, "rows": 0, "not_embedded": 0, "none": 0, "unsure": 0},
    )
    started, chunks = time.monotonic(), _predictions(run, project, version)
    with run.backend.blobs.writing(f"{job_folder(run.job_id)}/{name}") as path, path.open("wb") as file:
        if run.params.format == "csv":
            header = [*Prediction._fields[:4], *(f"p({name})" for name in classes), "outcome"]
            header += ["text"] * project.is_text
            file.write(csv_lines([header], run.params.verbatim))
        while step := run.gently(_write_next, file, chunks, classes, run.params):
            done, found = step
            result["rows"] += len(found)
            result["not_embedded"] += sum(row.probabilities is None for row in found)
            for outcome in ("none", "unsure"):
                result[outcome] += sum(row.outcome == outcome for row in found)
            with run.publish() as session:
                run.report(session, done, project.pool.image_count, done / (time.monotonic() - started))
    with run.publish() as session:
        finish_export(run, session, result | {"files": [name]})


Step = tuple[int, list[Prediction]]


def _write_next(file: IO[bytes], chunks: Iterator[Step], classes: list[str], options: Table) -> Step | None:
    if step := next(chunks, None):
        if options.format == "jsonl":
            file.write("".join(f"{json.dumps(row.as_record())}\n" for row in step[1]).encode())
        else:
            file.write(csv_lines((row.as_cells(classes) for row in step[1]), options.verbatim))
    return step


def _predictions(run: Run, project: Project, version: ModelVersion) -> Iterator[Step]:
    """Each chunk, with how many images are done after it."""
    model, pool = read_model(run.backend.blobs, version), run.kept(Pools).of(project.id, version.snapshot_id)
    readout = Readout.of(project, version)
    for done, found in _paths(run, project, max(1, _PROBABILITIES_AT_ONCE // len(project.all_classes))):
        rows = pool.rows_of([number for _, _, number, _ in found])
        probabilities, outcomes = model.judge_rows(pool.space, rows[rows != ABSENT])
        judged = zip(readout.told(probabilities, outcomes), outcomes, strict=True)
        predictions = []
        for (path, sha256, _, text), row in zip(found, rows, strict=True):
            told, place = next(judged) if row != ABSENT else (None, 0)
            if told is None or not any(told.probabilities.values()):
                predictions.append(Prediction(path, sha256, None, None, None, None, text))
                continue
            label = JOINER.join(told.labels) if readout.is_multi_label else told.label
            by_name = {name: round(chance, _DIGITS) for name, chance in told.probabilities.items()}
            predictions.append(
                Prediction(path, sha256, label, by_name[told.label], by_name, OUTCOMES[place], text)
            )
        yield done, predictions


def _paths(run: Run, project: Project, step: int) -> Iterator[tuple[int, Sequence[Any]]]:
    """Chunks of path, hash, number and text."""
    size, living = project.pool.image_count, Image.state != "removed"
    queries: Iterator[Select[*tuple[Any, ...]]]
    if project.is_text:
        step = min(step, _TEXTS_AT_ONCE)
        named = select(TextName.path, Image.sha256, Image.number, Text.content).select_from(TextName)
        named = named.join(Image).join(Text).where(living, Image.number < size).order_by(*GIVEN_ORDER)
        queries = (named.where(some) for some in name_ranges(run.backend, project.id, step))
    else:
        paths = select(ImagePath.path, Image.sha256, Image.number, null()).join(Image)
        paths = paths.where(Image.project_id == project.id, living).order_by(Image.number, ImagePath.path)
        firsts = range(0, size, step)
        queries = (paths.where(Image.number.between(first, min(first + step, size) - 1)) for first in firsts)
    for count, query in enumerate(queries, start=1):
        with run.backend.read() as session:
            found = session.execute(query).all()
        yield min(count * step, size), found
