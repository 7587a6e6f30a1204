"""`fewlabels predict`: labels a folder or a table, with a project's model or an exported one."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer

from fewlabels.answers import Prediction
from fewlabels.client import DEFAULT_URL, ApiError, Client, Json
from fewlabels.client.models import caption
from fewlabels.files import Files, Refuse, batches, in_batches, named_files
from fewlabels.terminal.options import JsonOption, TokenOption, UrlOption, find_project
from fewlabels.terminal.output import Exit, Failure, progress_bar
from fewlabels_core.text.csv_text import Prose, escaped
from fewlabels_core.text.printable import printable

_BATCH_FILES = 32
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
Classify = Callable[[Files, Refuse], Iterable[Prediction]]


def predict(
    path: Annotated[
        Path, typer.Argument(exists=True, help="A folder of images or .txt files, one of them, or a table.")
    ],
    model: Annotated[
        Path | None, typer.Option(exists=True, help="An exported model.onnx, or its folder. Needs no server.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Use this project's current model instead.")] = None,
    text_column: Annotated[str | None, typer.Option(help="A table's column of texts, if in doubt.")] = None,
    name_column: Annotated[str | None, typer.Option(help="Its column that names each text.")] = None,
    header: Annotated[bool | None, typer.Option(help="Whether it has one, if in doubt.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet.")] = None,
    encoding: Annotated[str | None, typer.Option(help="A CSV's, such as cp1252, if not UTF-8.")] = None,
    token: TokenOption = "",
    url: UrlOption = DEFAULT_URL,
    verbatim: Annotated[bool, typer.Option("--verbatim", help="Put no ' before =, +, - or @.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print `file_name,label,confidence,outcome` for each image. For texts, `text` follows.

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
        classify: Classify
        if model:
            from fewlabels.local.exported import ExportedClassifier

            classify = exported = ExportedClassifier(model)
            is_multi_label, media = exported.is_multi_label, exported.media
        else:
            client = stack.enter_context(Client(url, token))
            known = {one["id"]: one for one in client.projects()}
            classify = partial(_ask_server, client, project_id := find_project(client, str(project)))
            is_multi_label, media = known[project_id]["task"] == "multi-label", known[project_id]["media"]
        reading = {"text_column": text_column, "name_column": name_column, "header": header}
        reading |= {"sheet": sheet, "encoding": encoding}
        if media == "text":
            from fewlabels.local.given_texts import given_texts

            texts = given_texts(path, files, refuse, **reading)
            total, found = len(texts) + len(problems), _of_texts(classify, texts, refuse)
        elif any(value is not None for value in reading.values()):
            raise Failure("This model reads images, and those options are for a table of texts.")
        else:
            total, found = len(files), _of_images(classify, files, refuse)
        show, predictions = stack.enter_context(progress_bar("Predicting", "files")), list[Json]()
        for prediction in found:
            predictions.append(prediction)
            show(len(predictions) + len(problems), total)
    if as_json:
        print(json.dumps({"predictions": predictions, "problems": problems}))
    else:
        rows = [_row(one, is_multi_label) for one in predictions]
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(["file_name", "label", "confidence", "outcome", *["text"] * (media == "text")])
        table.writerows(rows if verbatim else (map(escaped, row) for row in rows))
    if problems:
        raise typer.Exit(Exit.PARTLY)


def _of_images(classify: Classify, files: list[tuple[str, Path]], refuse: Refuse) -> Iterator[Json]:
    for part in batches(files, refuse, _BATCH_FILES):
        yield from map(dict, classify(part, refuse))


def _of_texts(classify: Classify, texts: list[tuple[str, str]], refuse: Refuse) -> Iterator[Json]:
    """They travel under their places, since a row's name need be neither a file's nor its own."""
    for part in in_batches((str(place), text.encode()) for place, (_, text) in enumerate(texts)):
        for found in classify(part, lambda place, reason: refuse(texts[int(place)][0], reason)):
            name, text = texts[int(found["name"])]
            yield {**found, "name": name, "text": text}


def _row(found: Json, is_multi_label: bool) -> list[str]:
    label = caption(cast(Prediction, found), is_multi_label)
    text = [Prose(found["text"])] if "text" in found else []
    return [found["name"], label, f"{found['confidence']:.4f}", found["outcome"], *text]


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
