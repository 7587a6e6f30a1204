"""The commands that import, list and delete fields, and undo that."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.client import Client
from fewlabels.commands.reading import FileColumn, IgnoreFolders, Verbatim
from fewlabels.terminal.options import (
    EncodingOption,
    JsonOption,
    ProjectOption,
    SheetOption,
    find_project,
    items_of,
)
from fewlabels.terminal.output import Exit, print_imports, print_outcome, progress_bar


def import_fields(
    client: Client,
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="CSV, TSV, xlsx or JSON, with a header.")
    ],
    project: ProjectOption,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    file_column: FileColumn = None,
    date_order: Annotated[
        str | None, typer.Option(help="day-first or month-first, for a captured_at like 01/02/2026.")
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    ignore_folders: IgnoreFolders = False,
    verbatim: Verbatim = False,
    as_json: JsonOption = False,
) -> None:
    """Give images the values of a table's columns, such as camera, batch or captured_at."""
    result = client.import_fields(
        project_id := find_project(client, project),
        file,
        dry_run=dry_run,
        file_column=file_column,
        date_order=date_order,
        sheet=sheet,
        encoding=encoding,
        ignore_folders=ignore_folders,
        verbatim=verbatim,
    )
    lines = [f"row {found['row']}, {found['name']}: {found['reason']}" for found in result["problems"]]
    verb = "would get" if dry_run else "got"
    lines += [
        *result["notes"],
        f"{result['images']:,} {items_of(client, project_id)} {verb} {', '.join(result['fields'])}.",
    ]
    if result["id"]:
        lines.append(f"To take it back: fewlabels undo-field-import {result['id']}")
    print_outcome(as_json, result, *lines)
    if result["problem_count"]:
        raise typer.Exit(Exit.PARTLY)


def field_imports(client: Client, project: ProjectOption, as_json: JsonOption = False) -> None:
    """List the tables of fields, and the uploads that changed known images' fields, newest first."""
    found = list(client.field_imports(project_id := find_project(client, project)))
    if as_json:
        return print(json.dumps(found))
    print_imports(
        found, ("fields", items_of(client, project_id)), lambda one: (", ".join(one["fields"]), one["images"])
    )


def delete_field(
    client: Client,
    name: Annotated[str, typer.Argument(help="The field's.")],
    project: ProjectOption,
    as_json: JsonOption = False,
) -> None:
    """Take a field off every image."""
    with progress_bar("Deleting"):
        deleted = client.delete_field(project_id := find_project(client, project), name)
    said = f"Took {name} off {deleted['images']:,} {items_of(client, project_id)}."
    print_outcome(as_json, deleted, said, f"To take it back: fewlabels undo-field-import {deleted['id']}")


def undo_field_import(
    client: Client,
    import_id: Annotated[str, typer.Argument(help="From `fewlabels field-imports`.")],
    as_json: JsonOption = False,
) -> None:
    """Put back the values that one table of fields replaced. Newer values stay."""
    with progress_bar("Undoing"):
        undone = client.undo_field_import(import_id)
    held = items_of(client, undone["project_id"])
    said = f"Took back the fields from {undone['name']} on {undone['images']:,} {held}."
    print_outcome(as_json, undone, said)
