"""`fewlabels export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fewlabels.client import Client, ExportFormat, Layout
from fewlabels.files import TABLE_SUFFIXES
from fewlabels.terminal.options import (
    ForceOption,
    JsonOption,
    LevelOption,
    ProjectOption,
    SplitOption,
    check_target,
    find_project,
    items_of,
)
from fewlabels.terminal.output import Failure, follow, print_outcome, progress_bar

_FORMAT_OF_SUFFIX: dict[str, ExportFormat] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".jsonl": "jsonl",
    ".parquet": "parquet",
    ".json": "label-studio",
    ".zip": "folders",
}
_SUFFIXES_OF_TABLE = {"csv": (".csv", ".tsv"), "jsonl": (".jsonl", ".ndjson", ".json")}


def export(
    client: Client,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to save it.")],
    project: ProjectOption,
    format: Annotated[
        ExportFormat | None, typer.Option(help="What to write.", show_default="by the file's extension")
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="For the format table: which, if several were uploaded.")
    ] = None,
    layout: Annotated[
        Layout | None,
        typer.Option(
            help="In a table: the classes joined by |, a column for each too, or a row for each.",
            show_default="joined",
        ),
    ] = None,
    level: LevelOption = None,
    machine_labels: Annotated[bool, typer.Option(help="Include certified machine labels.")] = True,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="Not labels, but every class's probability for every image.")
    ] = False,
    provenance: Annotated[bool, typer.Option("--provenance", help="Add who answered, when and how.")] = False,
    metadata: Annotated[bool, typer.Option("--metadata", help="Add capture time, group and fields.")] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="In CSV, put no ' before =, +, - or @.")
    ] = False,
    pictures: Annotated[
        Literal["loadable", "original", "decoded"], typer.Option(help="The form of the images in a zip.")
    ] = "loadable",
    split: SplitOption = None,
    near_copies: Annotated[
        bool, typer.Option(help="Wait for near-copies to be found, and split none apart.")
    ] = True,
    pin: Annotated[
        str | None, typer.Option(help="Also keep it on the server under this name, for good.")
    ] = None,
    pinned: Annotated[
        str | None, typer.Option(help="Fetch the export that was pinned under this name.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Save a project's labels, with or without the images, or its predictions."""
    check_target(file, force)
    if predictions and (split or pin or pinned):
        raise typer.BadParameter("predictions can be neither split nor pinned")
    if predictions and (layout or level):
        raise typer.BadParameter(
            "predictions have a column for each class of every level, and no other layout"
        )
    chosen = (format, table, layout, level, split, pin, provenance, metadata, verbatim, not machine_labels)
    if pinned and any(chosen):
        raise typer.BadParameter("a pinned export comes as it was made, so it takes no other option")
    format = format or ("table" if table else None)
    if (format := format or _FORMAT_OF_SUFFIX.get(file.suffix.lower())) is None and not pinned:
        raise typer.BadParameter(f"give --format, or end the name with {', '.join(_FORMAT_OF_SUFFIX)}")
    if predictions and format not in ("csv", "jsonl"):
        raise typer.BadParameter("predictions come as csv or jsonl")
    project_id, remark = find_project(client, project), ""
    options: dict[str, Any] = {"machine_labels": machine_labels, "verbatim": verbatim, "pictures": pictures}
    options |= {"provenance": provenance, "metadata": metadata, "format": format}
    options |= {"split": split, "near_copies": near_copies} if split else {}
    options |= {
        name: value for name, value in (("layout", layout), ("level", level), ("table", table)) if value
    }
    if format == "table":
        _check_suffix(client, project_id, table, file)
    if predictions:
        job = client.export_predictions(project_id, "csv" if format == "csv" else "jsonl", verbatim=verbatim)
        job = follow(client, job, "Predicting")
        if waiting := job["result"]["not_embedded"]:
            held = items_of(client, project_id)
            remark = f" {waiting:,} rows are empty, because their {held} are still being embedded."
    elif pin:
        made = client.pin_export(project_id, pin, **options)
        pinned, remark = (
            made["name"],
            f" It is pinned as {made['name']}, and its SHA-256 is {made['sha256']}.",
        )
    with progress_bar("Downloading", "bytes") as show:
        if predictions:
            client.save_download(job["id"], job["result"]["files"][0], file, show)
        elif pinned:
            client.save_pinned_export(project_id, pinned, file, show)
        else:
            client.save_export(project_id, file, on_progress=show, **options)
    size = file.stat().st_size
    saved = {"file": str(file), "format": format, "bytes": size}
    print_outcome(as_json, saved, f"Saved {file} ({size:,} bytes).{remark}")


def _check_suffix(client: Client, project_id: str, wanted: str | None, file: Path) -> None:
    """A table comes in the format in which it was uploaded, whatever the file is called."""
    tables = sorted(client.tables(project_id), key=lambda table: table["uploaded_at"], reverse=True)
    named = [table for table in tables if wanted in (None, table["id"], table["name"])]
    suffix = file.suffix.lower()
    if len({table["name"] for table in named}) == 1 and suffix in TABLE_SUFFIXES:
        own = named[0]["format"]
        if suffix not in _SUFFIXES_OF_TABLE.get(own, (f".{own}",)):
            raise Failure(f"The table comes as it was uploaded, so end the name with .{own}.")
