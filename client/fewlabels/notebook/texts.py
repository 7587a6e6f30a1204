"""Sends a DataFrame, a data set or a list of texts to a project, as a table."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fewlabels.client import ApiError, Client
from fewlabels.notebook.adding import add_labels, labels_of, warn_of
from fewlabels.notebook.progress import finished
from fewlabels.notebook.sources import TextSource

_STATUSES = ("added", "duplicate", "rejected")


def add_texts(
    client: Client,
    project_id: str,
    given: Any,
    text: str | None,
    label: str | Sequence[str] | None,
    fields: Sequence[str],
    complete: bool | None,
) -> dict[str, int]:
    source = TextSource(given, text or usual_column(client, project_id, given))
    labels = labels_of(client, project_id, source, label)
    taken = [source.column, *([label] if isinstance(label, str) else label or ())]
    others = {name: source.values(name) for name in fields} or source.plain_columns(without=taken)
    titles = [str(source.column), *map(str, others)]
    texts = list(source.texts())
    # Other texts make another table, which must not hide this one.
    name = f"notebook-{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:8]}.jsonl"
    with TemporaryDirectory() as scratch:
        with (file := Path(scratch, name)).open("w", encoding="ascii") as lines:
            for cells in zip(texts, *others.values(), strict=True):
                lines.write(f"{json.dumps(dict(zip(titles, cells, strict=True)))}\n")
        counts = add_table_file(
            client, project_id, file, text_column="1" if titles[0].isdigit() else titles[0]
        )
    add_labels(client, project_id, source.hashes(), labels, not isinstance(label, str), complete)
    return counts


def add_table_file(client: Client, project_id: str, file: Path, **options: str | None) -> dict[str, int]:
    job = client.upload_table(project_id, file, fields=None, on_progress=None, **options)
    result = finished(client, job, "Adding the texts")["result"]
    warn_of("rows have a problem", [f"{one['name']}: {one['reason']}" for one in result["problems"]])
    warn_of("columns are no fields", [note for note in result["notes"] if " is no field" in note])
    return {status: result[status] for status in _STATUSES if result[status]}


def usual_column(client: Client, project_id: str, given: Any) -> str | None:
    """The one that the project's texts last came from, if this table has it."""
    columns = getattr(given, "column_names", getattr(given, "columns", ()))
    try:
        titles = [table["text_column"] for table in client.tables(project_id)]
    except ApiError as error:  # a token that may only upload
        if error.status != 403:
            raise
        return None
    return next((title for title in titles if title in columns), None)
