"""`fewlabels predict`: labels a folder, with a project's model or an exported one."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.answers import Prediction
from fewlabels.client import DEFAULT_URL, ApiError, Client, Json
from fewlabels.client.models import caption
from fewlabels.files import Files, Refuse, batches, named_files
from fewlabels.terminal.options import JsonOption, TokenOption, UrlOption, find_project
from fewlabels.terminal.output import Exit, progress_bar
from fewlabels_core.text.csv_text import escaped
from fewlabels_core.text.printable import printable

_BATCH_FILES = 32
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def predict(
    path: Annotated[Path, typer.Argument(exists=True, help="A folder of images, or one image.")],
    model: Annotated[
        Path | None, typer.Option(exists=True, help="An exported model.onnx, or its folder. Needs no server.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Use this project's current model instead.")] = None,
    token: TokenOption = "",
    url: UrlOption = DEFAULT_URL,
    verbatim: Annotated[bool, typer.Option("--verbatim", help="Put no ' before =, +, - or @.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print `file_name,label,confidence,outcome` for each image.

    Trust the label only if the outcome is `class`: `none` is like "none of these", `unsure` unlike the pool.
    A multi-label model's labels are joined by |.
    """
    if (model is None) == (project is None):
        raise typer.BadParameter("give either --model or --project")
    problems: list[Json] = []

    def refuse(name: str, reason: str) -> None:
        problems.append({"name": name, "reason": reason})
        print(printable(f"{name}: {reason}"), file=sys.stderr)

    files = [(name, file) for name, file in named_files([path]) if not _is_system_file(file)]
    with ExitStack() as stack:
        classify: Callable[[Files, Refuse], Iterable[Prediction]]
        if model:
            from fewlabels.local.exported import ExportedClassifier

            classify = exported = ExportedClassifier(model)
            is_multi_label = exported.is_multi_label
        else:
            client = stack.enter_context(Client(url, token))
            tasks = {one["id"]: one["task"] for one in client.projects()}
            classify = partial(_ask_server, client, project_id := find_project(client, str(project)))
            is_multi_label = tasks[project_id] == "multi-label"
        show, predictions = stack.enter_context(progress_bar("Predicting", "files")), list[Prediction]()
        for part in batches(files, refuse, _BATCH_FILES):
            predictions += classify(part, refuse)
            show(len(predictions) + len(problems), len(files))
    if as_json:
        print(json.dumps({"predictions": predictions, "problems": problems}))
    else:
        rows = [
            (found["name"], caption(found, is_multi_label), f"{found['confidence']:.4f}", found["outcome"])
            for found in predictions
        ]
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(("file_name", "label", "confidence", "outcome"))
        table.writerows(rows if verbatim else (map(escaped, row) for row in rows))
    if problems:
        raise typer.Exit(Exit.PARTLY)


def _is_system_file(file: Path) -> bool:
    return file.name.startswith(".") or file.name.lower() in _SYSTEM_FILES


def _ask_server(client: Client, project_id: str, files: Files, refuse: Refuse) -> Iterator[Prediction]:
    """One bad file fails a request, so a failed one is split until that file is alone."""
    try:
        yield from client.predict(project_id, files)
    except ApiError as error:
        if error.status not in (413, 422):
            raise
        if len(files) == 1:
            return refuse(files[0][0], str(error).removeprefix(f"{files[0][0]}: "))
        for half in (files[: len(files) // 2], files[len(files) // 2 :]):
            yield from _ask_server(client, project_id, half, refuse)
