"""`fewlabels upload`: sends files, folders, archives and tables to a running server."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.answers import Job
from fewlabels.client import ApiError, Client, Json, Media
from fewlabels.files import is_table, named_files
from fewlabels.terminal.options import (
    EncodingOption,
    HeaderOption,
    JsonOption,
    MediaOption,
    NameColumnOption,
    ProjectOption,
    SheetOption,
    TextColumnOption,
    find_project,
    items_of,
)
from fewlabels.terminal.output import Exit, Failure, print_choices, print_outcome, progress_bar, watch
from fewlabels_core.text.media_names import media_of_files

_FIRST_MEMBERS = 2000
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")


@dataclass
class Tally:
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("added", "repaired", "duplicate", "ignored", "rejected"), 0)
    )
    problems: list[Json] = field(default_factory=list)
    # Of tables.
    notes: list[str] = field(default_factory=list)
    labeled: int = 0
    unlabeled: int = 0

    def note(self, name: str, status: str, reason: str | None) -> None:
        self.counts[status] += 1
        if reason and status != "ignored":
            self.problems.append({"name": name, "reason": reason})


def upload(
    client: Client,
    paths: Annotated[
        list[Path],
        typer.Argument(
            exists=True, help="Images or .txt files, folders, zip or tar archives, tables of texts."
        ),
    ],
    project: ProjectOption,
    create: Annotated[bool, typer.Option("--create", help="Create the project if it is not there.")] = False,
    labels_from_folders: Annotated[
        bool, typer.Option("--labels-from-folders", help="Label each file with the name of its folder.")
    ] = False,
    name_encoding: Annotated[
        str | None, typer.Option(help="The encoding of an archive's names, if not UTF-8.")
    ] = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--field", help="NAME=VALUE for all that is added; may be repeated.")
    ] = None,
    domain: Annotated[str | None, typer.Option(help="Where they come from, such as a site.")] = None,
    media: MediaOption = None,
    text_column: TextColumnOption = None,
    name_column: NameColumnOption = None,
    label_column: Annotated[str | None, typer.Option(help="Import the labels in this column too.")] = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add images or texts to a project. After a break, the same command sends only what is missing."""
    if bad := [pair for pair in pairs or () if "=" not in pair]:
        raise typer.BadParameter(f"{bad[0]!r} is not NAME=VALUE", param_hint="--field")
    tally, fields = Tally(), dict(pair.split("=", 1) for pair in pairs or ())
    fields |= {"domain": domain} if domain else {}
    archives = [path for path in paths if path.name.lower().endswith(ARCHIVE_SUFFIXES) and path.is_file()]
    reading: Json = {"text_column": text_column, "name_column": name_column, "label_column": label_column}
    reading |= {"header": header, "sheet": sheet, "encoding": encoding}
    # An option for tables makes one of a file with any name.
    is_asked = any(reading.values())
    tables = [p for p in paths if is_table(p) or (is_asked and p.is_file() and p not in archives)]
    if is_asked and not tables:
        raise typer.BadParameter("--text-column and the options after it go with a table")
    guessed = media or ("text" if is_asked else _media_of(paths, tables, archives) if create else None)
    project_id = find_project(client, project, create, guessed)
    held = items_of(client, project_id)
    if (media or is_asked) and held != f"{guessed}s":
        raise Failure(f"The project {project!r} holds {held}. Choose another name, and add --create.")
    tables = tables if held == "texts" else []
    options: Json = {"labels_from_folders": labels_from_folders, "fields": fields}
    with progress_bar("Uploading", "files") as show:
        others = [path for path in paths if path not in (*archives, *tables)]
        for result in client.upload(project_id, *others, on_progress=show, **options):
            tally.note(result["name"], result["status"], result["reason"])
    for archive in archives:
        send = partial(client.upload_archive, project_id, archive, name_encoding=name_encoding, **options)
        _import(client, archive, send, "Unpacking", tally)
    for table in tables:
        _import(
            client,
            table,
            partial(client.upload_table, project_id, table, fields=fields, **reading),
            "Loading",
            tally,
        )

    lines = [f"{problem['name']}: {problem['reason']}" for problem in tally.problems]
    shown = [f"{count:,} {status}" for status, count in tally.counts.items() if count or status != "repaired"]
    outcome = {"project_id": project_id, **tally.counts, "problems": tally.problems}
    if tables:
        outcome |= {"labeled": tally.labeled, "notes": tally.notes}
        shown += [f"{tally.labeled:,} labeled"] * bool(label_column)
    print_outcome(as_json, outcome, *lines, *tally.notes, ", ".join(shown))
    has_conflicts = any("conflict: " in problem["reason"] for problem in tally.problems)
    if tally.counts["rejected"] or tally.unlabeled or has_conflicts:
        raise typer.Exit(Exit.PARTLY)


def _media_of(paths: list[Path], tables: list[Path], archives: list[Path]) -> Media:
    if len(tables) == len(paths):
        return "text"

    def names() -> Iterator[str]:
        yield from (name for name, _ in named_files([path for path in paths if path not in archives]))
        for archive in archives:
            with suppress(Exception):  # the server names any damage
                if tarfile.is_tarfile(archive):
                    with tarfile.open(archive) as tar:
                        yield from (
                            one.name.removeprefix("./") for one in islice(tar, _FIRST_MEMBERS) if one.isfile()
                        )
                else:
                    with zipfile.ZipFile(archive) as packed:
                        yield from (one.filename for one in packed.infolist() if not one.is_dir())

    return media_of_files(names())


def _import(client: Client, file: Path, send: Callable[..., Job], verb: str, tally: Tally) -> None:
    try:
        with progress_bar(f"Uploading {file.name}", "bytes") as show:
            job = send(on_progress=show)
    except ApiError as error:
        if error.status not in (413, 422):
            raise
        print_choices(error)
        return tally.note(file.name, "rejected", str(error))
    job = watch(client, job, f"{verb} {file.name}")
    if result := job["result"]:
        tally.counts = {status: count + result.get(status, 0) for status, count in tally.counts.items()}
        tally.problems += result["problems"]
        tally.notes += result.get("notes", ())
        tally.labeled += result["labeled"]
        tally.unlabeled += result.get("unlabeled", 0)
    if job["state"] != "done":
        tally.note(file.name, "rejected", job["error"] or "its import was cancelled")
