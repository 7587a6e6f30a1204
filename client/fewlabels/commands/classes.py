"""`fewlabels classes`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.answers import LabelClass
from fewlabels.client import Client
from fewlabels.terminal.commands import Commands
from fewlabels.terminal.options import (
    EncodingOption,
    JsonOption,
    ProjectOption,
    SheetOption,
    find_id,
    find_project,
)
from fewlabels.terminal.output import print_outcome

classes = Commands(help="List a project's classes, and arrange them in a tree.", no_args_is_help=True)
_LISTED = 50


@classes.command("list")
def list_classes(client: Client, project: ProjectOption, as_json: JsonOption = False) -> None:
    """Print each class's path. `fewlabels classes import` reads such a list."""
    found = client.project(find_project(client, project))["classes"]
    if as_json:
        return print(json.dumps(found))
    children: dict[str | None, list[LabelClass]] = defaultdict(list)
    for named in found:
        children[named["parent_id"]].append(named)

    def paths(parent_id: str | None, above: str) -> Iterator[str]:
        for named in children[parent_id]:
            yield above + named["name"]
            yield from paths(named["id"], f"{above}{named['name']} > ")

    print_outcome(False, found, *paths(None, ""))


@classes.command("import")
def import_classes(
    client: Client,
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="Paths, a column for each level, or names with their parents."
        ),
    ],
    project: ProjectOption,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would happen.")] = False,
    columns: Annotated[
        str | None, typer.Option(help="The levels' columns from the top down, separated by commas.")
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Allow class names that look alike, such as Aa and AA.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Add the classes of a file, with their parents: all of them, or none."""
    result = client.import_classes(
        find_project(client, project),
        file,
        dry_run=dry_run,
        columns=columns,
        sheet=sheet,
        encoding=encoding,
        verbatim=verbatim,
    )
    added, moved = result["added"], result["moved"]
    placed = [" > ".join(filter(None, (one["parent"], one["name"]))) for one in (*moved, *added)]
    more = [f"And {len(placed) - _LISTED:,} more; --json lists them."] * (len(placed) > _LISTED)
    counts = f"{len(added):,} new, {len(moved):,} with a new parent, {result['unchanged']:,} unchanged"
    summary = counts + (". Nothing was changed." if dry_run else "")
    print_outcome(as_json, result, *result["notes"], *placed[:_LISTED], *more, summary)


@classes.command("move")
def move_class(
    client: Client,
    name: Annotated[str, typer.Argument(help="The class's name or id.")],
    project: ProjectOption,
    below: Annotated[str | None, typer.Option(help="Its new parent.", show_default="the top level")] = None,
    as_json: JsonOption = False,
) -> None:
    """Give a class another parent. Its labels stay."""
    known = client.project(find_project(client, project))["classes"]
    moved = client.set_parent(
        find_id("class", known, name), find_id("class", known, below) if below else None
    )
    print_outcome(
        as_json, moved, f"{moved['name']!r} is {f'below {below!r}' if below else 'at the top level'}."
    )
