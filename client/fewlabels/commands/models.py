"""`fewlabels train` and `fewlabels export-model`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fewlabels.client import Client
from fewlabels.files import EXPORTED_MODEL_FILES
from fewlabels.terminal.options import JsonOption, ProjectOption, find_project
from fewlabels.terminal.output import Failure, follow, print_outcome


def train(
    client: Client,
    project: ProjectOption,
    method: Annotated[
        str | None,
        typer.Option(help="How to train. A wrong name lists all.", show_default="fixmatch; texts: setfit"),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="The time budget.", show_default="5")] = None,
    promote: Annotated[str, typer.Option(help="When to use it: if-better, always or never.")] = "if-better",
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", help="NAME=VALUE, such as swa=true; may be repeated."),
    ] = None,
    from_project: Annotated[
        list[str] | None, typer.Option(help="For matching and maml: one to learn from; may be repeated.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Follow the job to its end. Ctrl-C then cancels it.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Train a model on a project's labels and pool."""
    options: dict[str, Any] = {"minutes": minutes, "promote": promote, "seed": seed}
    options |= dict(map(_parsed, option or ()))
    if from_project:
        options["from_projects"] = [find_project(client, source) for source in from_project]
    project_id, method = find_project(client, project), options.pop("method", method)
    method = method or client.call("GET", f"/projects/{project_id}/training")["default_method"]
    job = client.train(project_id, method, **options)
    if not wait:
        return print_outcome(as_json, job, f"Started job {job['id']}.")
    result = (job := follow(client, job, "Training"))["result"]
    fate = "is in use" if result["promoted"] else "is stored, and not in use"
    print_outcome(as_json, job, f"Model {result['model_version']} {fate}. {result['reason']}")


def export_model(
    client: Client,
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where to put the files.")],
    project: ProjectOption,
    version: Annotated[
        int | None, typer.Option(min=1, help="The model version to save.", show_default="the one in use")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Save a model as ONNX and as safetensors, with its model card."""
    if taken := [name for name in EXPORTED_MODEL_FILES if (folder / name).exists()]:
        raise Failure(f"{folder / taken[0]} exists already. Choose another folder.")
    project_id = find_project(client, project)
    if (number := version or client.status(project_id)["model_version"]) is None:
        raise Failure("This project has no model yet. Label some images first.")
    job = follow(client, client.export_model(project_id, number), "Exporting")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in EXPORTED_MODEL_FILES:
            client.save_download(job["id"], name, folder / name)
    except OSError as error:
        raise Failure(f"Cannot write to {folder}: {error.strerror}.") from error
    print_outcome(as_json, job["result"], f"Model {number} is in {folder}; README.md describes it.")


def _parsed(option: str) -> tuple[str, Any]:
    name, equals, text = option.partition("=")
    if not equals:
        raise typer.BadParameter(f"{option!r} is not NAME=VALUE", param_hint="--option")
    # The server reads numbers and booleans from text.
    return name.strip().replace("-", "_"), text.split(",") if name.strip() == "operations" else text
