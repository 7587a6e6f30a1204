"""Sends a table's images to a project, and then the labels and fields beside them."""

import csv
import inspect
import json
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from fewlabels.answers import FileResult
from fewlabels.client import Client
from fewlabels.files import in_batches
from fewlabels.notebook.progress import progress
from fewlabels.notebook.sources import Columns, Source

_NAMED_PROBLEMS = 5
# By the title of their column.
Labels = Mapping[str, Sequence[str | list[str]]]


def add_table(
    client: Client,
    project_id: str,
    source: Source,
    label: str | Sequence[str] | None,
    fields: Sequence[str],
    complete: bool | None,
) -> list[FileResult]:
    labels = labels_of(client, project_id, source, label)
    values = {name: source.values(name) for name in fields}
    results, hashes = list[FileResult](), list[str | None]()

    def readable() -> Iterator[tuple[str, bytes]]:
        for picture in source.pictures():
            hashes.append(picture.sha256)
            if isinstance(picture.data, OSError):
                reason = f"it cannot be read: {picture.data.strerror}"
                results.append(
                    {"name": picture.name[:200], "status": "rejected", "id": None, "reason": reason}
                )
            else:
                yield picture.name, picture.data

    with progress("Uploading", " images") as show:
        for batch in in_batches(readable()):
            results += client.upload_images(project_id, batch)
            show(len(results), len(source))
    add_labels(client, project_id, hashes, labels, not isinstance(label, str), complete)
    with TemporaryDirectory() as scratch:
        if table := _table(Path(scratch, "fields.csv"), hashes, values):
            client.import_fields(project_id, table, verbatim=True)
    return results


def add_labels(
    client: Client,
    project_id: str,
    hashes: Sequence[str | None],
    labels: Labels,
    is_one_hot: bool,
    complete: bool | None,
) -> None:
    with TemporaryDirectory() as scratch:
        if not (table := _records(Path(scratch, "labels.json"), hashes, labels)):
            return
        outcome = client.import_labels(
            project_id,
            table,
            create_classes=True,
            verbatim=True,
            label_column=",".join(str(column + 2) for column in range(len(labels))),
            # A missing value is unknown, even in a table with no 0.
            complete=bool(complete) if is_one_hot else complete,
        )
    warn_of("labels were not taken", [f"row {row['row']}: {row['reason']}" for row in outcome["problems"]])
    if "complete" in outcome["remedies"]:
        warn_of("note on the labels", [note for note in outcome["notes"] if "never speaks" in note])


def labels_of(client: Client, project_id: str, source: Columns, label: str | Sequence[str] | None) -> Labels:
    """What a single-label project cannot take is refused before any upload."""
    if not isinstance(label, str):
        return {f"class={column}": source.values(column) for column in label or ()}
    cells = source.labels(label)
    if any(isinstance(cell, list) and len(set(cell)) > 1 for cell in cells):
        project = client.project(project_id)
        if project["task"] != "multi-label" and not any(named["parent_id"] for named in project["classes"]):
            raise TypeError(
                f"The column {label!r} holds several labels in a row, and this project takes "
                'one. For more, call `set_task("multi-label")` first.'
            )
    return {"label": cells}


def _records(path: Path, hashes: Sequence[str | None], columns: Labels) -> Path | None:
    """As JSON, in which the empty list differs from no value."""
    rows = [row for row in zip(hashes, *columns.values(), strict=True) if row[0]]
    records = [
        dict(zip(("sha256", *columns), row, strict=True)) for row in rows if set(map(str, row[1:])) - {""}
    ]
    path.write_text(json.dumps(records), encoding="utf-8")
    return path if records else None


def _table(path: Path, hashes: Sequence[str | None], columns: Mapping[str, list[str]]) -> Path | None:
    rows = [row for row in zip(hashes, *columns.values(), strict=True) if row[0] and any(row[1:])]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("sha256", *columns), *rows])
    return path if rows else None


def tally(results: Sequence[FileResult]) -> dict[str, int]:
    warn_of(
        "files were refused", [f"{r['name']}: {r['reason']}" for r in results if r["status"] == "rejected"]
    )
    return dict(Counter(str(result["status"]) for result in results))


def _own_frames() -> int:
    """So that a warning names the user's line."""
    package = f"{Path(__file__).parent}/"
    return 1 + len(list(takewhile(lambda frame: frame.filename.startswith(package), inspect.stack(0)[1:])))


def warn_of(what: str, problems: Sequence[str]) -> None:
    if problems:
        warnings.warn(
            "\n  ".join([f"{len(problems):,} {what}:", *problems[:_NAMED_PROBLEMS]]), stacklevel=_own_frames()
        )
