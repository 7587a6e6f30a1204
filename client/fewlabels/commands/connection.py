"""The options with which a command finds its server and project."""

from typing import Annotated

import typer

from fewlabels.client import ApiError, Client

TOKEN_VARIABLES = ["FEWLABELS_TOKEN", "FEWLABELS_ADMIN_TOKEN"]
ProjectOption = Annotated[str, typer.Option("--project", help="A project's name or id.")]
TokenOption = Annotated[str, typer.Option("--token", envvar=TOKEN_VARIABLES, help="An admin's.")]
UrlOption = Annotated[str, typer.Option("--url", envvar="FEWLABELS_URL")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")]


def find_project(client: Client, wanted: str, create: bool | None = None) -> str:
    """`create` is None for a command that cannot."""
    projects = list(client.projects())
    ids: list[str] = [project["id"] for project in projects if wanted in (project["id"], project["name"])]
    if len(ids) > 1:
        raise ApiError(f"Several projects are named {wanted!r}. Give one of their ids: {', '.join(ids)}")
    if not ids and not create:
        names = ", ".join(repr(project["name"]) for project in projects) or "none"
        advice = "" if create is None else " Add --create to create it."
        raise ApiError(f"There is no project {wanted!r} (there are: {names}).{advice}", 404)
    return ids[0] if ids else str(client.create_project(wanted)["id"])
