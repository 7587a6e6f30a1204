"""`fewlabels upload`: sends files, folders and archives to a running server."""

import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from fewlabels.client import DEFAULT_URL, ApiError, Client, Json

BATCH_FILES = 200
BATCH_BYTES = 50 * 2**20
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
SOME_REFUSED = 3


@dataclass
class Tally:
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("added", "duplicate", "ignored", "rejected"), 0)
    )
    problems: list[Json] = field(default_factory=list)

    def note(self, name: str, status: str, reason: str | None) -> None:
        self.counts[status] += 1
        if reason and status != "ignored":
            self.problems.append({"name": name, "reason": reason})


def upload(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Images, folders, zip or tar archives.")],
    project: Annotated[str, typer.Option(help="A project's name or id.")],
    token: Annotated[
        str, typer.Option(envvar=["FEWLABELS_TOKEN", "FEWLABELS_ADMIN_TOKEN"], help="An admin's.")
    ],
    url: Annotated[str, typer.Option(envvar="FEWLABELS_URL")] = DEFAULT_URL,
    create: Annotated[bool, typer.Option("--create", help="Create the project if it is not there.")] = False,
    labels_from_folders: Annotated[
        bool, typer.Option("--labels-from-folders", help="Label each image with the name of its folder.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Add images to a project. Exits with 3 if some files were refused; the rest are in."""
    tally = Tally()
    archives = [path for path in paths if path.is_file() and path.name.lower().endswith(ARCHIVE_SUFFIXES)]
    files = [file for path in paths if path not in archives for file in _files_in(path)]
    console = Console(stderr=True)
    with Client(url, token) as client, Progress(console=console, disable=not console.is_terminal) as progress:
        project_id = _find_project(client, project, create)
        batches = _batches(progress.track(files, description="Uploading") if files else [], tally)
        for result in _send(client, project_id, batches, labels_from_folders):
            tally.note(result["name"], result["status"], result["reason"])
        for archive in archives:
            _import_archive(client, project_id, archive, labels_from_folders, tally, progress)

    if as_json:
        print(json.dumps({"project_id": project_id, **tally.counts, "problems": tally.problems}))
    else:
        for problem in tally.problems:
            print(f"{problem['name']}: {problem['reason']}")
        print(", ".join(f"{count:,} {status}" for status, count in tally.counts.items()))
    if tally.counts["rejected"]:
        raise typer.Exit(SOME_REFUSED)


def _find_project(client: Client, wanted: str, create: bool) -> str:
    projects = list(client.projects())
    ids: list[str] = [project["id"] for project in projects if wanted in (project["id"], project["name"])]
    if len(ids) > 1:
        raise ApiError(f"Several projects are named {wanted!r}. Give one of their ids: {', '.join(ids)}")
    if not ids and not create:
        names = ", ".join(repr(project["name"]) for project in projects) or "none"
        raise ApiError(
            f"There is no project {wanted!r} (there are: {names}). Add --create to create it.", 404
        )
    return ids[0] if ids else str(client.create_project(wanted)["id"])


def _files_in(path: Path) -> Iterator[tuple[str, Path]]:
    """Names are relative to the folder given, as they are for `fewlabels up`."""
    if not path.is_dir():
        yield path.name, path
        return
    seen = set()
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(path, onerror=unreadable.append, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            yield Path(folder, name).relative_to(path).as_posix(), Path(folder, name)
    for error in unreadable:
        yield Path(error.filename).relative_to(path).as_posix(), Path(error.filename)


def _batches(files: Iterable[tuple[str, Path]], tally: Tally) -> Iterator[list[tuple[str, bytes]]]:
    batch: list[tuple[str, bytes]] = []
    size = 0
    for raw_name, path in files:
        name = raw_name.encode("utf-8", "replace").decode()
        try:
            if path.is_fifo() or path.is_char_device():
                raise OSError(0, "it is a pipe or a device")
            batch.append((name, path.read_bytes()))
        except OSError as error:
            tally.note(name, "rejected", f"it cannot be read: {error.strerror}")
            continue
        size += len(batch[-1][1])
        if len(batch) >= BATCH_FILES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(
    client: Client, project_id: str, batches: Iterable[list[tuple[str, bytes]]], labels_from_folders: bool
) -> Iterator[Json]:
    """Two requests at a time: the server decodes one batch while the other goes to disk."""
    # With labels the order matters: of two copies in different folders, the first one counts.
    at_once = 1 if labels_from_folders else 2
    sent: deque[Future[list[Json]]] = deque()
    with ThreadPoolExecutor(at_once) as threads:
        for batch in batches:
            if len(sent) == at_once:
                yield from sent.popleft().result()
            sent.append(
                threads.submit(
                    client.upload_images, project_id, batch, labels_from_folders=labels_from_folders
                )
            )
        for request in sent:
            yield from request.result()


def _import_archive(
    client: Client,
    project_id: str,
    archive: Path,
    labels_from_folders: bool,
    tally: Tally,
    progress: Progress,
) -> None:
    bar = progress.add_task(f"Importing {escape(archive.name)}", total=1)
    try:
        job = client.upload_archive(project_id, archive, labels_from_folders=labels_from_folders)
    except ApiError as error:
        if error.status not in (413, 422):
            raise
        return tally.note(archive.name, "rejected", str(error))
    job = client.wait_for_job(job["id"], lambda job: progress.update(bar, completed=job["progress"]))
    progress.update(bar, completed=1)
    if result := job["result"]:
        tally.counts = {status: count + result[status] for status, count in tally.counts.items()}
        tally.problems += result["problems"]
    if job["state"] != "done":
        tally.note(archive.name, "rejected", job["error"] or "its import was cancelled")
