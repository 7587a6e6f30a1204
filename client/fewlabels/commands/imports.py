"""`fewlabels import`, `fewlabels imports` and `fewlabels undo-import`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.answers import ImportResult
from fewlabels.client import Client
from fewlabels.commands.reading import FileColumn, IgnoreFolders, Verbatim
from fewlabels.terminal.options import EncodingOption, JsonOption, ProjectOption, SheetOption, find_project
from fewlabels.terminal.output import Exit, print_imports, print_outcome, progress_bar

_LISTED = 50


def import_labels(
    client: Client,
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="CSV, TSV, xlsx, JSON, Parquet, or another tool's export."
        ),
    ],
    project: ProjectOption,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would happen.")] = False,
    create_classes: Annotated[
        bool | None, typer.Option(help="Create classes that are new.", show_default="if the project has none")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace labels that differ.")] = False,
    machine_labels: Annotated[
        bool, typer.Option("--machine-labels", help="Take machine labels as if people gave them.")
    ] = False,
    complete: Annotated[
        bool | None,
        typer.Option(
            help="With several labels: a class that an image's rows leave out does not apply.",
            show_default="for the classes that the file names",
        ),
    ] = None,
    empty_is_none: Annotated[
        bool,
        typer.Option("--empty-is-none", help="With several labels: an empty cell says that none applies."),
    ] = False,
    file_column: FileColumn = None,
    label_column: Annotated[
        str | None, typer.Option(help="The labels' column, by title or number from 1.")
    ] = None,
    applies_column: Annotated[
        str | None, typer.Option(help="With several labels: the column that says yes or no to a row's class.")
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    ignore_folders: IgnoreFolders = False,
    verbatim: Verbatim = False,
    as_json: JsonOption = False,
) -> None:
    """Label a project's images from a file. Rows with a problem are listed, and the rest goes in."""
    with progress_bar(f"Uploading {file.name}", "bytes") as show:
        result = client.import_labels(
            find_project(client, project),
            file,
            dry_run=dry_run,
            create_classes=create_classes,
            overwrite=overwrite,
            machine_labels=machine_labels,
            file_column=file_column,
            label_column=label_column,
            applies_column=applies_column,
            complete=complete,
            empty_is_none=empty_is_none,
            sheet=sheet,
            encoding=encoding,
            ignore_folders=ignore_folders,
            verbatim=verbatim,
            on_progress=lambda done, total: show(done, total, "Importing" if done == total else None),
        )
    print_outcome(as_json, result, *_summary(result))
    if result["problem_count"]:
        raise typer.Exit(Exit.PARTLY)


def _summary(result: ImportResult) -> list[str]:
    lines = [*result["notes"]]
    for problem in result["problems"][:_LISTED]:
        lines.append(f"Row {problem['row']}, {problem['name'] or 'no name'}: {problem['reason']}")
    if result["problem_count"] > _LISTED:
        lines.append(f"And {result['problem_count'] - _LISTED:,} more rows; --json lists them.")
    if new := [named["name"] for named in result["classes"] if named["is_new"]]:
        lines.append(f"New classes: {', '.join(new[:_LISTED])}{' and more' if len(new) > _LISTED else ''}")
    if result["remedies"]:
        flags = (f"--{remedy.replace('_', '-')}" for remedy in result["remedies"])
        lines.append(f"Options that may apply: {', '.join(flags)}")
    counts = {
        "to import" if result["dry_run"] else "imported": result["imported"],
        "of them in part": result["partial"],
        "skipped": result["skipped"],
        "unchanged": result["unchanged"],
        "without a label": result["blank"],
        "with a problem": result["problem_count"],
    }
    shown = [f"{count:,} {what}" for what, count in counts.items() if count or "import" in what]
    lines.append(", ".join(shown) + (". Nothing was changed." if result["dry_run"] else ""))
    return [*lines, f"To take it back: fewlabels undo-import {result['id']}"] if result["id"] else lines


def list_imports(client: Client, project: ProjectOption, as_json: JsonOption = False) -> None:
    """List the label files that were imported, newest first."""
    found = list(client.imports(find_project(client, project)))
    if as_json:
        return print(json.dumps(found))
    print_imports(found, ("labels",), lambda one: (one["imported"],))


def undo_import(
    client: Client,
    import_id: Annotated[str, typer.Argument(help="From `fewlabels imports`.")],
    as_json: JsonOption = False,
) -> None:
    """Take back all the labels of one import."""
    with progress_bar("Undoing"):
        undone = client.undo_import(import_id)
    said = f"Took back {undone['imported']:,} labels from {undone['name']}."
    print_outcome(as_json, undone, said)
