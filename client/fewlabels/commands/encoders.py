"""`fewlabels encoders list`, `fewlabels encoders use` and `fewlabels import-vectors`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.client import Client
from fewlabels.commands.reading import IgnoreFolders
from fewlabels.local.encoders import download
from fewlabels.terminal.commands import Commands
from fewlabels.terminal.options import EncodingOption, JsonOption, ProjectOption, find_project, items_of
from fewlabels.terminal.output import print_outcome, print_table

_MEANWHILE = "The pool is embedded in the background, and labeling goes on."

encoders = Commands(help="Choose a project's encoders, or fetch models.", no_args_is_help=True)
encoders.command()(download)


@encoders.command("list")
def list_encoders(client: Client, as_json: JsonOption = False) -> None:
    """List the encoders that projects may choose."""
    found = list(client.encoders())
    if as_json:
        return print(json.dumps(found))
    print_table([("name", "model"), *((each["name"], each["model"]) for each in found)])


@encoders.command("use")
def use_encoders(
    client: Client,
    names: Annotated[list[str], typer.Argument(help="From `fewlabels encoders list`, or `vectors`.")],
    project: ProjectOption,
    as_json: JsonOption = False,
) -> None:
    """Choose a project's encoders. Each adds its views to the model."""
    changed = client.use_encoders(find_project(client, project), names)
    moving = changed["next_encoders"]
    said = (
        f"Moving to {', '.join(moving)}. {_MEANWHILE}"
        if moving
        else f"Using {', '.join(changed['encoders'])}."
    )
    print_outcome(as_json, changed, said)


def import_vectors(
    client: Client,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A .npy or Parquet file.")],
    project: ProjectOption,
    names: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="For .npy: each row's image, one a line.")
    ] = None,
    name_column: Annotated[
        str | None, typer.Option(help="For Parquet: the column that names images.")
    ] = None,
    vector_column: Annotated[str | None, typer.Option(help="For Parquet: the column of vectors.")] = None,
    alone: Annotated[bool, typer.Option("--alone", help="Use no encoder beside them.")] = False,
    skip_unknown: Annotated[bool, typer.Option("--skip-unknown", help="Skip rows with no image.")] = False,
    ignore_folders: IgnoreFolders = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a project's images your own vectors, beside its encoders or in their place."""
    result = client.import_vectors(
        project_id := find_project(client, project),
        file,
        names,
        name_column=name_column,
        vector_column=vector_column,
        alone=alone,
        skip_unknown=skip_unknown,
        ignore_folders=ignore_folders,
        encoding=encoding,
    )
    skipped = f" Skipped {result['skipped']:,} rows." if result["skipped"] else ""
    held = items_of(client, project_id)
    said = f"{result['images']:,} {held} got a vector of {result['width']:,} numbers.{skipped} {_MEANWHILE}"
    print_outcome(as_json, result, said)
