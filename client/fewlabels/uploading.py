"""Sends many files, leaving out the bytes that the pool already has."""

import hashlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from fewlabels.answers import FileResult, Limits
from fewlabels.files import BATCH_BYTES, BATCH_FILES, batches
from fewlabels.transport import ApiError, Json, Transport

Batch = Sequence[tuple[str, bytes]]
_MAX_FOLDER_LETTERS = 500_000


def upload_options(labels_from_folders: bool, fields: Mapping[str, str] | None) -> Json:
    return {"labels_from_folders": labels_from_folders} | ({"field": field_pairs(fields)} if fields else {})


def field_pairs(fields: Mapping[str, str] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (fields or {}).items()]


def upload_files(
    http: Transport, project_id: str, files: Sequence[tuple[str, Path]], options: Json
) -> Iterator[FileResult]:
    limits: Limits = http.call("GET", "/limits")
    is_empty = http.call("GET", f"/projects/{project_id}/status")["images"] == 0
    if labels_from_folders := options["labels_from_folders"]:
        folders = "\n".join(sorted({name.rpartition("/")[0] for name, _ in files}, key=len))
        fits = len(folders) <= _MAX_FOLDER_LETTERS
        options["folders"] = folders if fits else folders[:_MAX_FOLDER_LETTERS].rpartition("\n")[0]
    refused: list[FileResult] = []
    parts = batches(
        files,
        lambda name, reason: refused.append(refusal(name, reason)),
        min(BATCH_FILES, limits["max_files_per_request"]),
        min(BATCH_BYTES, limits["max_upload_bytes"] // 2),
        limits["max_image_bytes"],
    )
    # Two requests at a time: the server decodes one batch while the other goes to disk.
    # With labels the order matters: of two copies in different folders, the first one counts.
    at_once = 1 if labels_from_folders else 2
    sent: deque[Future[list[FileResult]]] = deque()
    with ThreadPoolExecutor(at_once) as threads:
        for batch in parts:
            if len(sent) == at_once:
                yield from sent.popleft().result()
            sent.append(threads.submit(_send_new, http, project_id, batch, options, is_empty))
        for request in sent:
            yield from request.result()
    yield from refused


def send_batch(http: Transport, project_id: str, batch: Batch, options: Json) -> list[FileResult]:
    parts = [("files", file) for file in batch]
    # The same bytes again add nothing.
    answer = http.call("POST", f"/projects/{project_id}/images", files=parts, data=options, retry=True)
    results: list[FileResult] = answer["results"]
    return results


def _send_new(
    http: Transport, project_id: str, batch: Batch, options: Json, all_new: bool
) -> list[FileResult]:
    known: list[FileResult | None] = [None] * len(batch)
    if not all_new:
        offer = options | {
            "files": [{"name": name, "sha256": hashlib.sha256(data).hexdigest()} for name, data in batch]
        }
        known = http.call("POST", f"/projects/{project_id}/images/offer", json=offer, retry=True)["results"]
    needed = [file for file, result in zip(batch, known, strict=True) if result is None]
    try:
        sent = iter(send_batch(http, project_id, needed, options) if needed else ())
    except ApiError as error:
        if error.status != 413:
            raise
        sent = iter([refusal(name, str(error)) for name, _ in needed])
    return [result or next(sent) for result in known]


def refusal(name: str, reason: str) -> FileResult:
    return {"name": name, "status": "rejected", "id": None, "reason": reason}
