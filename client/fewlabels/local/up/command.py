"""`fewlabels up` and `watch`: the command lines. The work is elsewhere, and slow to import."""

from typing import Annotated

import typer

from fewlabels.local.installation import DEFAULT_DATA, DataOption, opened, plain_errors, project_named
from fewlabels.terminal.options import (
    EncodingOption,
    HeaderOption,
    MediaOption,
    NameColumnOption,
    SheetOption,
    TaskOption,
    TextColumnOption,
)

ClassesOption = Annotated[str, typer.Option("--classes", help="Class names for IMAGES, separated by commas.")]
FoldersOption = Annotated[
    bool, typer.Option("--labels-from-folders", help="Label each of IMAGES with the name of its folder.")
]
InPlaceOption = Annotated[
    bool | None,
    typer.Option(
        "--in-place/--copy",
        help="Read IMAGES where they lie, or copy them into the data folder.",
        show_default="a copy, if it fits and is under 10 GB",
    ),
]


def up(
    images: Annotated[
        str | None,
        typer.Argument(
            help="A folder of images or .txt files, s3://BUCKET/PREFIX or a table of texts, to load."
        ),
    ] = None,
    data: DataOption = DEFAULT_DATA,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets others on your network in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Load a sample pool of handwritten digits.")] = False,
    classes: ClassesOption = "",
    task: TaskOption = None,
    labels_from_folders: FoldersOption = False,
    in_place: InPlaceOption = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on adding the files that come to IMAGES.")
    ] = False,
    media: MediaOption = None,
    text_column: TextColumnOption = None,
    name_column: NameColumnOption = None,
    header: HeaderOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Run the server and its workers on this machine, until Ctrl-C."""
    from fewlabels_core.runtime.processes import importing

    with importing():
        from fewlabels.local.up.launch import launch
        from fewlabels.local.up.pools import Pools
        from fewlabels_core.imports.texts.reading import TableOptions

    with plain_errors():
        table = TableOptions(text_column, name_column, None, header and header == "true", sheet, encoding)
        pools = Pools(images, _names(classes), labels_from_folders, demo, in_place, watch, task, media, table)
        launch(data, host, port, pools, open_browser=not no_browser)


def watch(
    images: Annotated[str, typer.Argument(help="A folder of images or .txt files, or s3://BUCKET/PREFIX.")],
    data: DataOption = DEFAULT_DATA,
    into: Annotated[
        str | None, typer.Option(help="The name or id of a project to add them to.", show_default="its own")
    ] = None,
    classes: ClassesOption = "",
    task: TaskOption = None,
    labels_from_folders: FoldersOption = False,
    in_place: InPlaceOption = None,
    media: MediaOption = None,
) -> None:
    """Add a folder's files as they come, until Ctrl-C, beside a server that runs already."""
    from fewlabels.local.up.pools import Pools
    from fewlabels_core.pool.linked.places import typed_folder
    from fewlabels_core.runtime.logs import log_to_stderr
    from fewlabels_core.watching.watcher import Watcher
    from fewlabels_migrations import require_latest

    with opened(data) as backend:
        require_latest(backend.database)
        log_to_stderr(backend.settings)
        pools = Pools(images, _names(classes), labels_from_folders, False, in_place, True, task, media)
        project_id = pools.load_folder(backend, project_named(backend, into) if into else None)
        folder = typed_folder(backend.settings, images)
        print(f"New files in {folder} are added as they come. Press Ctrl-C to stop.", flush=True)
        Watcher(backend, project_id, folder, labels_from_folders).run()
        print("The project has been deleted.")


def _names(classes: str) -> list[str]:
    return [name for name in classes.split(",") if name.strip()]
