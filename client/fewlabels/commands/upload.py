"""`fewlabels upload`: sends files, folders and archives to a running server."""

import json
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
from fewlabels.connection import JsonOption, ProjectOption, TokenOption, UrlOption, find_project
from fewlabels.files import batches, files_in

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

    def refuse(self, name: str, reason: str) -> None:
        self.note(name, "rejected", reason)


def upload(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Images, folders, zip or tar archives.")],
    project: ProjectOption,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    create: Annotated[bool, typer.Option("--create", help="Create the project if it is not there.")] = False,
    labels_from_folders: Annotated[
        bool, typer.Option("--labels-from-folders", help="Label each image with the name of its folder.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Add images to a project. Exits with 3 if some files were refused; the rest are in."""
    tally = Tally()
    archives = [path for path in paths if path.is_file() and path.name.lower().endswith(ARCHIVE_SUFFIXES)]
    files = [file for path in paths if path not in archives for file in files_in(path)]
    console = Console(stderr=True)
    with Client(url, token) as client, Progress(console=console, disable=not console.is_terminal) as progress:
        project_id = find_project(client, project, create)
        parts = batches(progress.track(files, description="Uploading") if files else [], tally.refuse)
        for result in _send(client, project_id, parts, labels_from_folders):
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


def _send(
    client: Client, project_id: str, parts: Iterable[list[tuple[str, bytes]]], labels_from_folders: bool
) -> Iterator[Json]:
    """Two requests at a time: the server decodes one batch while the other goes to disk."""
    # With labels the order matters: of two copies in different folders, the first one counts.
    at_once = 1 if labels_from_folders else 2
    sent: deque[Future[list[Json]]] = deque()
    with ThreadPoolExecutor(at_once) as threads:
        for batch in parts:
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
        return tally.refuse(archive.name, str(error))
    job = client.wait_for_job(job["id"], lambda job: progress.update(bar, completed=job["progress"]))
    progress.update(bar, completed=1)
    if result := job["result"]:
        tally.counts = {status: count + result[status] for status, count in tally.counts.items()}
        tally.problems += result["problems"]
    if job["state"] != "done":
        tally.refuse(archive.name, job["error"] or "its import was cancelled")
