"""`fewlabels users`."""

import json
from typing import Annotated

import typer

from fewlabels.client import DEFAULT_URL, Client
from fewlabels.commands.connection import (
    JsonOption,
    ProjectOption,
    TokenOption,
    UrlOption,
    find_id,
    find_project,
)
from fewlabels.commands.output import print_table

users = typer.Typer(help="List, create and invite users.", no_args_is_help=True)
UserArgument = Annotated[str, typer.Argument(help="A name or id.")]
AdminOption = Annotated[bool, typer.Option("--admin", help="Otherwise an annotator.")]
JoinOption = Annotated[str | None, typer.Option("--project", help="Where they may label.")]


@users.command("list")
def list_users(token: TokenOption, url: UrlOption = DEFAULT_URL, as_json: JsonOption = False) -> None:
    """List the users."""
    with Client(url, token) as client:
        found = list(client.users())
    if as_json:
        return print(json.dumps(found))
    print_table([("id", "name", "role"), *((user["id"], user["name"], user["role"]) for user in found)])


@users.command("create")
def create_user(
    name: str,
    token: TokenOption,
    password: Annotated[
        str,
        typer.Option(
            envvar="FEWLABELS_PASSWORD",
            prompt=True,
            hide_input=True,
            confirmation_prompt=True,
            help="Asked for.",
        ),
    ],
    url: UrlOption = DEFAULT_URL,
    admin: AdminOption = False,
    project: JoinOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a user, and print their id."""
    with Client(url, token) as client:
        project_id = project and find_project(client, project)
        user = client.create_user(name, password, "admin" if admin else "annotator")
        if project_id:
            client.add_member(project_id, user["id"])
    print(json.dumps(user) if as_json else user["id"])


@users.command("invite")
def invite(
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    admin: AdminOption = False,
    project: JoinOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a link with which one person creates their own account."""
    with Client(url, token) as client:
        link = client.invite(project and find_project(client, project), "admin" if admin else "annotator")
    print(json.dumps({"url": link}) if as_json else link)


@users.command("add")
def add_member(
    user: UserArgument,
    project: ProjectOption,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    as_json: JsonOption = False,
) -> None:
    """Let a user label in a project."""
    with Client(url, token) as client:
        project_id, user_id = find_project(client, project), find_id("user", client.users(), user)
        client.add_member(project_id, user_id)
    print(
        json.dumps({"project_id": project_id, "user_id": user_id})
        if as_json
        else f"{user} may label in {project}."
    )


@users.command("token")
def create_token(
    user: UserArgument,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    name: Annotated[str, typer.Option(help="What the new token is for.")] = "command line",
    as_json: JsonOption = False,
) -> None:
    """Print a new token that may do what the user may. It is shown this once."""
    with Client(url, token) as client:
        created = client.create_token(find_id("user", client.users(), user), name)
    print(json.dumps({"token": created}) if as_json else created)
