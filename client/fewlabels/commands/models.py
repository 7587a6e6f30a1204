"""`fewlabels train` and `fewlabels export-model`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from fewlabels.client import DEFAULT_URL, ApiError, Client, Json
from fewlabels.connection import JsonOption, ProjectOption, TokenOption, UrlOption, find_project

_EXPORTED_FILES = ("model.onnx", "model.safetensors", "README.md")


def train(
    project: ProjectOption,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    method: Annotated[str, typer.Option(help="A wrong name lists them all.")] = "fixmatch",
    minutes: Annotated[float | None, typer.Option(help="The time budget.", show_default="5")] = None,
    promote: Annotated[str, typer.Option(help="if-better, always or never.")] = "if-better",
    seed: int = 0,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", help="NAME=VALUE, such as swa=true; may be repeated."),
    ] = None,
    wait: Annotated[bool, typer.Option(help="Follow the job to its end. Ctrl-C then cancels it.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Train a model on a project's labels and pool."""
    options = {"minutes": minutes, "promote": promote, "seed": seed} | dict(map(_parsed, option or ()))
    with Client(url, token) as client:
        job = client.train(find_project(client, project), str(options.pop("method", method)), **options)
        job = _follow(client, job) if wait else job
    if as_json:
        print(json.dumps(job))
    elif not wait:
        print(f"Started job {job['id']}.")
    else:
        result = job["result"]
        fate = "is in use" if result["promoted"] else "is stored, and not in use"
        print(f"Model {result['model_version']} {fate}. {result['reason']}")


def export_model(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to put the files.")],
    project: ProjectOption,
    token: TokenOption,
    url: UrlOption = DEFAULT_URL,
    version: Annotated[int | None, typer.Option(min=1, show_default="the one in use")] = None,
    as_json: JsonOption = False,
) -> None:
    """Save a model as ONNX and as safetensors, with its model card."""
    if taken := [name for name in _EXPORTED_FILES if (folder / name).exists()]:
        sys.exit(f"fewlabels: {folder / taken[0]} exists already. Choose another folder.")
    with Client(url, token) as client:
        project_id = find_project(client, project)
        if (number := version or client.status(project_id)["model_version"]) is None:
            raise ApiError("This project has no model yet. Label some images first.", 409)
        job = _follow(client, client.export_model(project_id, number))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name in _EXPORTED_FILES:
                (folder / name).write_bytes(client.download(job["id"], name))
        except OSError as error:
            sys.exit(f"fewlabels: Cannot write to {folder}: {error.strerror}.")
    print(json.dumps(job["result"]) if as_json else f"Model {number} is in {folder}; README.md describes it.")


def _parsed(option: str) -> tuple[str, Any]:
    name, equals, text = option.partition("=")
    if not equals:
        raise typer.BadParameter(f"{option!r} is not NAME=VALUE", param_hint="--option")
    # The server reads numbers and booleans from text.
    return name.strip().replace("-", "_"), text


def _follow(client: Client, job: Json) -> Json:
    """Raises unless the job ends as done."""
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), "{task.fields[left]}")
    with Progress(*columns, console=console, disable=not console.is_terminal, transient=True) as progress:
        bar = progress.add_task("Waiting", total=1, left="")

        def show(job: Json) -> None:
            stage = "Waiting" if job["state"] == "queued" else (job["result"] or {}).get("stage", "Working")
            left = f"{job['seconds_left']:.0f} s left" if job["seconds_left"] else ""
            progress.update(bar, description=stage, completed=job["progress"], left=left)

        try:
            job = client.wait_for_job(job["id"], show)
        except KeyboardInterrupt:
            client.cancel_job(job["id"])
            raise
    if job["state"] != "done":
        raise ApiError(job["error"] or "The job was cancelled.")
    return job
