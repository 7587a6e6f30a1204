"""`fewlabels relink` and `export-folder`, which name folders on the installation's own machine."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fewlabels.local.installation import DEFAULT_DATA, DataOption, opened, project_named
from fewlabels.terminal.options import JsonOption, LevelOption, ProjectOption, SplitOption
from fewlabels.terminal.output import print_outcome, progress_bar


def relink(
    folder: Annotated[str, typer.Argument(help="Where the images lie now: a folder, or s3://BUCKET/PREFIX.")],
    project: ProjectOption,
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Tell a project that is indexed in place where its folder has gone. fewlabels may be running."""
    from fewlabels_core.errors import Conflict
    from fewlabels_core.pool.linked import folders
    from fewlabels_core.pool.linked.places import typed_folder
    from fewlabels_core.projects import get_project

    with opened(data) as backend:
        place, project_id = typed_folder(backend.settings, folder), project_named(backend, project)
        if not place.is_there():
            raise Conflict(f"{place} is not there, or is empty.")
        with backend.read() as session:
            found = get_project(session, project_id)
            if not folders.was_read_in_place(session, found):
                raise Conflict(f"The images of {found.name!r} are copies, so it has no folder to relink.")
            if found.pool.image_count and not folders.holds_the_images(session, found, place):
                raise Conflict(f"{place} does not hold the files of {found.name!r} under the same names.")
        with backend.write() as session:
            folders.link_folder(
                session, found := get_project(session, project_id), place, backend.settings.data_dir
            )
            folders.request_scan(session, found)
    print(f"{found.name!r} now reads its images from {place}. A worker checks each of them.")


def export_folder(
    target: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    project: ProjectOption,
    data: DataOption = DEFAULT_DATA,
    links: Annotated[
        Literal["symbolic", "hard", "none"], typer.Option(help="Hard ones need the same disk; none copies.")
    ] = "symbolic",
    pictures: Annotated[
        Literal["loadable", "original", "decoded"],
        typer.Option(help="Loadable converts those that a loader would see otherwise than annotators did."),
    ] = "loadable",
    machine_labels: Annotated[bool, typer.Option(help="Include certified machine labels.")] = True,
    metadata: Annotated[
        bool, typer.Option("--metadata", help="Add time, group and fields to labels.csv.")
    ] = False,
    split: SplitOption = None,
    level: LevelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort the labeled images into a folder for each class, without a second copy of them."""
    import asyncio

    from fewlabels_core.exports.splitting import parse_shares
    from fewlabels_server.exports.local_folder import write_class_folders
    from fewlabels_server.exports.rows import Rows
    from fewlabels_server.exports.schemas import ExportOptions
    from fewlabels_server.exports.splits import parts_for

    try:
        parse_shares(split or "100,0")
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--split") from None
    with opened(data) as backend, progress_bar("Exporting", "files") as show:
        project_id = project_named(backend, project)
        options = ExportOptions.model_validate({"machine_labels": machine_labels, "split": split})
        parts = asyncio.run(parts_for(backend, project_id, options))
        rows = Rows(backend, project_id, machine_labels, metadata, parts, level)
        count = write_class_folders(rows, target.expanduser().resolve(), links, pictures, show)
    print_outcome(
        as_json,
        {"folder": str(target), "images": count},
        f"{count:,} {rows.project.pool.media}s are in {target}.",
    )
