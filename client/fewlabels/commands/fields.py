"""`fewlabels import-fields`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.client import DEFAULT_URL, Client
from fewlabels.commands.connection import JsonOption, ProjectOption, TokenOption, UrlOption, find_project
from fewlabels.commands.output import Exit


def import_fields(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx, with a header.")
    ],
    project: ProjectOption,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    file_column: Annotated[
        str | None, typer.Option(help="The title of the column that names images.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Give images the values of a table's columns, such as camera, batch or captured_at."""
    with Client(url, token) as client:
        result = client.import_fields(
            find_project(client, project), file, dry_run=dry_run, file_column=file_column
        )
    if as_json:
        print(json.dumps(result))
    else:
        for problem in result["problems"]:
            print(f"row {problem['row']}, {problem['name']}: {problem['reason']}")
        verb = "would get" if dry_run else "got"
        print(
            *result["notes"], f"{result['images']:,} images {verb} {', '.join(result['fields'])}.", sep="\n"
        )
    if result["problem_count"]:
        raise typer.Exit(Exit.PARTLY)
