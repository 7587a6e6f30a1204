"""Writes the current model's probabilities for every path of the pool."""

import json
import time
from collections.abc import Iterator
from typing import IO, NamedTuple

from sqlalchemy import select

from fewlabels_core.catalog import OUTCOMES, Outcome
from fewlabels_core.errors import Conflict
from fewlabels_core.jobs.kinds import Table
from fewlabels_core.storage import job_folder
from fewlabels_core.tables import Image, ImagePath, ModelVersion, Project
from fewlabels_core.taxonomy import JOINER
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_core.text.csv_text import csv_lines
from fewlabels_worker.embedding.snapshots import ABSENT, Pools
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.models.without_removed import begin_export, finish_export
from fewlabels_worker.runtime.run import Run

_PROBABILITIES_AT_ONCE = 2**17
_DIGITS = 6


class Prediction(NamedTuple):
    """The last four are None for an image that the model has not seen embedded yet."""

    file_name: str
    sha256: str
    prediction: str | None
    confidence: float | None
    probabilities: dict[str, float] | None
    outcome: Outcome | None


def export_predictions(run: Run[Table]) -> None:
    begin_export(run)
    with run.backend.read() as session:
        project = run.project(session)
        version = session.get_one(ModelVersion, (project.id, project.model.model_version))
        classes = [named.name for named in project.classes]
    if version.weights_key is None:
        raise Conflict("This project has no model any more. Label some images first.")
    name, result = (
        f"predictions.{run.params.format}",
        {"model_version": version.number, "rows": 0, "not_embedded": 0, "none": 0, "unsure": 0},
    )
    started, chunks = time.monotonic(), _predictions(run, project, version)
    with run.backend.blobs.writing(f"{job_folder(run.job_id)}/{name}") as path, path.open("wb") as file:
        if run.params.format == "csv":
            header = [*Prediction._fields[:-2], *(f"p({name})" for name in classes), "outcome"]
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
            file.write("".join(f"{json.dumps(row._asdict())}\n" for row in step[1]).encode())
        else:
            rows = ([*row[:-2], *map((row.probabilities or {}).get, classes), row.outcome] for row in step[1])
            file.write(csv_lines(rows, options.verbatim))
    return step


def _predictions(run: Run, project: Project, version: ModelVersion) -> Iterator[Step]:
    """Each chunk, with how many images are done after it."""
    model, pool = read_model(run.backend.blobs, version), run.kept(Pools).of(project.id, version.snapshot_id)
    readout = Readout.of(project, version)
    paths = (
        select(ImagePath.path, Image.sha256, Image.number).join(Image).order_by(Image.number, ImagePath.path)
    )
    paths = paths.where(Image.project_id == project.id, Image.state != "removed")
    step = max(1, _PROBABILITIES_AT_ONCE // len(project.all_classes))
    for first in range(0, project.pool.image_count, step):
        done = min(first + step, project.pool.image_count)
        with run.backend.read() as session:
            found = session.execute(paths.where(Image.number.between(first, done - 1))).all()
        rows = pool.rows_of([number for _, _, number in found])
        probabilities, outcomes = model.judge_rows(pool.space, rows[rows != ABSENT])
        judged = zip(readout.told(probabilities, outcomes), outcomes, strict=True)
        predictions = []
        for (path, sha256, _), row in zip(found, rows, strict=True):
            told, place = next(judged) if row != ABSENT else (None, 0)
            if told is None or not any(told.probabilities.values()):
                predictions.append(Prediction(path, sha256, None, None, None, None))
                continue
            label = JOINER.join(told.labels) if readout.is_multi_label else told.label
            by_name = {name: round(chance, _DIGITS) for name, chance in told.probabilities.items()}
            predictions.append(Prediction(path, sha256, label, by_name[told.label], by_name, OUTCOMES[place]))
        yield done, predictions
