"""`fewlabels projects` and `fewlabels status`."""

import json
from typing import Annotated, Any

import typer

from fewlabels.client import Client, Media, OtherClasses, Task
from fewlabels.terminal.commands import Commands
from fewlabels.terminal.options import JsonOption, ProjectOption, TaskOption, find_project, items_of
from fewlabels.terminal.output import print_outcome, print_table
from fewlabels_core.text.printable import printable

projects = Commands(help="List, create, change and delete projects.", no_args_is_help=True)


@projects.command("list")
def list_projects(client: Client, as_json: JsonOption = False) -> None:
    """List the projects."""
    found = list(client.projects())
    if as_json:
        return print(json.dumps(found))
    rows = [(p["id"], p["name"], len(p["classes"]), p["images"], p["labeled"]) for p in found]
    held = " or ".join(sorted({f"{project['media']}s" for project in found})) or "images"
    print_table([("id", "name", "classes", held, "labeled"), *rows])


@projects.command("create")
def create_project(
    client: Client,
    name: str,
    classes: Annotated[str, typer.Option(help="Class names, separated by commas.")] = "",
    task: TaskOption = None,
    media: Annotated[Media | None, typer.Option(help="What it holds.", show_default="image")] = None,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Allow class names that look alike, such as Aa and AA.")
    ] = False,
    start_from: Annotated[str | None, typer.Option(help="A project whose model to begin from.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Create a project, and print its id."""
    names = [named for named in classes.split(",") if named.strip()]
    source = find_project(client, start_from) if start_from else None
    created = client.create_project(name, names, task=task, media=media, start_from=source, verbatim=verbatim)
    print_outcome(as_json, created, created["id"])


@projects.command("set-task")
def set_task(
    client: Client,
    task: Annotated[Task, typer.Argument(help="multi-label, or single-label while it has no answers.")],
    project: ProjectOption,
    other_classes: Annotated[
        OtherClasses | None,
        typer.Option(help="What an earlier label says of the other classes.", show_default="absent"),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Let a project's images have several classes. It keeps its labels."""
    changed = client.set_task(find_project(client, project), task, other_classes=other_classes)
    print_outcome(as_json, changed, f"{changed['name']!r} is {changed['task']}.")


@projects.command("delete")
def delete_project(
    client: Client,
    project: Annotated[str, typer.Argument(help="The project's name or id.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Delete a project for good, with its images, labels and models."""
    found = client.project(find_project(client, project))
    if not yes:
        held = f"{found['images']:,} {found['media']}s and {found['labeled']:,} labels"
        typer.confirm(f"Delete {found['name']!r} with its {held}, for good?", abort=True, err=True)
    client.delete_project(found["id"])
    print_outcome(as_json, {"id": found["id"]}, f"Deleted {found['name']!r}.")


def status(client: Client, project: ProjectOption, as_json: JsonOption = False) -> None:
    """Show how far a project's labels and model are."""
    project_id = find_project(client, project)
    now, accuracy = client.status(project_id), client.report(project_id)["accuracy"]
    if as_json:
        return print(json.dumps({**now, "accuracy": accuracy}))
    model = f"{now['model_version']}{', catching up' if now['model_stale'] else ''}"
    rows: list[tuple[str, Any]] = [
        (items_of(client, project_id), f"{now['images']:,} ({now['embedded']:,} embedded)"),
        ("labeled", now["labeled"]),
        ("none of these", now["none_of_these"]),
        ("machine-labeled", now["machine_labeled"]),
        ("skipped", now["skipped"]),
        ("remaining", now["remaining"]),
        ("model", model if now["model_version"] else "none yet"),
    ]
    if now["partial"]:
        rows.append(("partly answered", now["partial"]))
    if now["decisions_left"] is not None:
        rows.append(("decisions left", f"about {now['decisions_left']:,}"))
    if now["missing_files"]:
        rows.append(("missing files", now["missing_files"]))
    if accuracy:
        basis = f"{accuracy['low']:.1%} to {accuracy['high']:.1%}, {accuracy['audited']:,} spot checks"
        rows.append(("accuracy", f"{accuracy['estimate']:.1%} ({basis})"))
    print_table(rows)
    for line in filter(None, (now["notice"], *now["damage"])):
        print(printable(line))
