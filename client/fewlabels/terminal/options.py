"""The options with which a command finds its server and project."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fewlabels.client import Client, Media, Task
from fewlabels.terminal.output import Failure

TOKEN_VARIABLES = ["FEWLABELS_TOKEN", "FEWLABELS_ADMIN_TOKEN"]
ProjectOption = Annotated[
    str, typer.Option("--project", envvar="FEWLABELS_PROJECT", help="The project's name or id.")
]
TokenOption = Annotated[
    str,
    typer.Option(
        "--token",
        envvar=TOKEN_VARIABLES,
        help="An API token: an admin's, or a project's own.",
        show_default=False,
    ),
]
UrlOption = Annotated[str, typer.Option("--url", envvar="FEWLABELS_URL", help="The server's address.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
SplitOption = Annotated[
    str | None, typer.Option("--split", help="Percentages for train, validation and test, such as 70,15,15.")
]
LevelOption = Annotated[
    int | None,
    typer.Option(
        min=1, help="The level of the tree of classes, from 1 at the top.", show_default="the deepest"
    ),
]
TaskOption = Annotated[
    Task | None,
    typer.Option(
        help="Multi-label lets an image or a text have several classes.", show_default="single-label"
    ),
]
MediaOption = Annotated[
    Media | None, typer.Option(help="What a new project holds.", show_default="by the files' names")
]
TextColumnOption = Annotated[
    str | None, typer.Option(help="A table's column with the texts, by title or number from 1, unless plain.")
]
NameColumnOption = Annotated[
    str | None, typer.Option(help="The column that names its rows, or none.", show_default="one such as id")
]
HeaderOption = Annotated[
    Literal["true", "false"] | None, typer.Option(help="Whether its first row holds titles, unless plain.")
]
SheetOption = Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")]
EncodingOption = Annotated[str | None, typer.Option(help="The file's encoding if not UTF-8, such as cp1252.")]
PasswordOption = Annotated[
    str,
    typer.Option(
        "--password",
        envvar="FEWLABELS_PASSWORD",
        prompt=True,
        hide_input=True,
        confirmation_prompt=True,
        help="The new password. Left out, it is asked for.",
    ),
]
_LISTED = 20


def check_target(file: Path, force: bool) -> None:
    """Before any work is done for a file that could not be saved."""
    if file.exists() and not (force and file.is_file()):
        raise Failure(f"{file} exists already. Choose another name, or add --force.")
    if not file.parent.is_dir():
        raise Failure(f"There is no folder {file.parent}.")


def find_project(client: Client, wanted: str, create: bool | None = None, media: Media | None = None) -> str:
    """`create` is None for a command that cannot."""
    projects = list(client.projects())
    if create and not any(wanted in (project["id"], project["name"]) for project in projects):
        return client.create_project(wanted, media=media)["id"]
    return find_id("project", projects, wanted, "" if create is None else " Add --create to create it.")


def items_of(client: Client, project_id: str) -> str:
    """`images` or `texts`."""
    return next((f"{one['media']}s" for one in client.projects() if one["id"] == project_id), "images")


def find_id(noun: str, known: Iterable[Mapping[str, Any]], wanted: str, advice: str = "") -> str:
    known = list(known)
    ids = [named["id"] for named in known if wanted in (named["id"], named["name"])]
    if len(ids) > 1:
        raise Failure(f"Several {noun}s are named {wanted!r}. Give one of their ids: {', '.join(ids)}")
    if not ids:
        names = ", ".join(repr(named["name"]) for named in known[:_LISTED]) or "none"
        raise Failure(f"There is no {noun} {wanted!r} (there are: {names}).{advice}")
    return str(ids[0])
