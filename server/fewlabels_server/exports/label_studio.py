"""Label Studio tasks, for `<Choices name="choice">` with `<Image name="image">` or `<Text name="text">`."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from fewlabels_server.exports.rows import Row, Rows


def as_tasks(rows: Rows) -> Iterator[bytes]:
    opening = "["
    for chunk in rows.chunks():
        if tasks := [json.dumps(_task(rows, row)) for row in chunk if row.is_first_path]:
            yield (f"{opening}\n" + ",\n".join(tasks)).encode()
            opening = ","
    yield b"[]\n" if opening == "[" else b"\n]\n"


def _task(rows: Rows, row: Row) -> dict[str, Any]:
    # A text comes with the metadata.
    data = {} if rows.project.is_text else {"image": f"/data/local-files/?d={quote(row.file_name)}"}
    data |= {"file_name": row.file_name, "sha256": row.sha256, "source": row.source or ""}
    # So that a choice which someone takes away is not read as "none of these".
    data["answer"] = row.answer or ""
    data |= {
        name: str(v) for name, v in zip(rows.metadata_columns, row.metadata, strict=True) if v is not None
    }
    choice = {
        "from_name": "choice",
        "to_name": rows.project.pool.media,
        "type": "choices",
        "value": {"choices": row.labels},
    }
    result = [choice] if row.label else []
    task: dict[str, Any] = {"data": data, "annotations": [], "predictions": []}
    if row.source == "model":
        version = f"fewlabels model {row.model_version}"
        task["predictions"] = [{"result": result, "score": row.confidence, "model_version": version}]
    elif row.labels and row.answer not in ("class", "none"):  # an annotation would deny the open classes
        task["predictions"] = [{"result": result, "model_version": "fewlabels partial answer"}]
    elif row.answer and row.answer != "partial":
        task["annotations"] = [{"result": result, "was_cancelled": row.answer == "skip"}]
    return task
