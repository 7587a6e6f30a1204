"""`fewlabels export`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fewlabels.client import Client, ExportFormat, Layout
from fewlabels.terminal.options import (
    ForceOption,
    JsonOption,
    LevelOption,
    ProjectOption,
    SplitOption,
    check_target,
    find_project,
)
from fewlabels.terminal.output import follow, print_outcome, progress_bar

_FORMAT_OF_SUFFIX: dict[str, ExportFormat] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".jsonl": "jsonl",
    ".json": "label-studio",
    ".zip": "folders",
}


def export(
    client: Client,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to save it.")],
    project: ProjectOption,
    format: Annotated[
        ExportFormat | None, typer.Option(help="What to write.", show_default="by the file's extension")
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
    chosen = (format, layout, level, split, pin, provenance, metadata, verbatim, not machine_labels)
    if pinned and any(chosen):
        raise typer.BadParameter("a pinned export comes as it was made, so it takes no other option")
    if (format := format or _FORMAT_OF_SUFFIX.get(file.suffix.lower())) is None and not pinned:
        raise typer.BadParameter(f"give --format, or end the name with {', '.join(_FORMAT_OF_SUFFIX)}")
    if predictions and format not in ("csv", "jsonl"):
        raise typer.BadParameter("predictions come as csv or jsonl")
    project_id, remark = find_project(client, project), ""
    options: dict[str, Any] = {"machine_labels": machine_labels, "verbatim": verbatim, "pictures": pictures}
    options |= {"provenance": provenance, "metadata": metadata, "format": format}
    options |= {"split": split, "near_copies": near_copies} if split else {}
    options |= {name: value for name, value in (("layout", layout), ("level", level)) if value}
    if predictions:
        job = client.export_predictions(project_id, "csv" if format == "csv" else "jsonl", verbatim=verbatim)
        job = follow(client, job, "Predicting")
        if waiting := job["result"]["not_embedded"]:
            remark = f" {waiting:,} rows are empty, because their images are still being embedded."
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
