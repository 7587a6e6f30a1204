"""`fewlabels certificates`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fewlabels.answers import Certificate
from fewlabels.client import Client, Scope
from fewlabels.terminal.commands import Commands
from fewlabels.terminal.options import (
    ForceOption,
    JsonOption,
    LevelOption,
    ProjectOption,
    check_target,
    find_project,
)
from fewlabels.terminal.output import Failure, print_outcome, print_table, progress_bar

certificates = Commands(
    help="Let the model label the rest, with a bound on its mistakes.", no_args_is_help=True
)
IdOption = Annotated[str | None, typer.Option("--id", help="Which certificate.", show_default="the newest")]


@certificates.command("start")
def start_certificate(
    client: Client,
    project: ProjectOption,
    error_rate: Annotated[float, typer.Option(help="The share that may be wrong.")] = 0.02,
    scope: Annotated[
        Scope, typer.Option(help="Whether that is a share of the machine labels, or of all labels.")
    ] = "machine-labels",
    standing: Annotated[
        bool, typer.Option("--standing", help="Also cover images that arrive later.")
    ] = False,
    confidence: Annotated[float, typer.Option(help="The chance that the bound holds.")] = 0.95,
    missed_share: Annotated[
        float, typer.Option(help="The share of a must-not-miss class that may be missed.")
    ] = 0.1,
    level: LevelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start a certificate, and print its id. The queue then asks what it needs."""
    started = client.start_certificate(
        find_project(client, project),
        error_rate,
        scope=scope,
        standing=standing,
        confidence=confidence,
        missed_share=missed_share,
        level=level,
    )
    print_outcome(as_json, started, started["id"])


@certificates.command("list")
def list_certificates(client: Client, project: ProjectOption, as_json: JsonOption = False) -> None:
    """List the certificates, with the decisions that are left."""
    found = list(client.certificates(find_project(client, project)))
    if as_json:
        return print(json.dumps(found))
    rows = [
        (one["id"], one["state"], f"{100 * one['error_rate']:.4g}%", one["scope"], _note(one))
        for one in found
    ]
    print_table([("id", "state", "wrong at most", "scope", ""), *rows])


@certificates.command("stop")
def stop_certificate(
    client: Client, project: ProjectOption, certificate: IdOption = None, as_json: JsonOption = False
) -> None:
    """Stop early, or end a standing certificate. It keeps the labels that its spot checks support."""
    stopped = client.stop_certificate(_find(client, project, certificate))
    print_outcome(as_json, stopped, f"Stopped {stopped['id']}.")


@certificates.command("report")
def save_report(
    client: Client,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to save it, as HTML.")],
    project: ProjectOption,
    certificate: IdOption = None,
    wait: Annotated[bool, typer.Option("--wait", help="First wait until people have finished it.")] = False,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Save a certificate's report: one file to hand on."""
    check_target(file, force)
    certificate_id = _find(client, project, certificate)
    if wait:
        with progress_bar("Waiting") as show:
            client.wait_for_certificate(certificate_id, lambda now: show(0, None, _note(now) or now["state"]))
    client.save_certificate_report(certificate_id, file)
    print_outcome(as_json, {"id": certificate_id, "file": str(file)}, f"Saved {file}.")


def _find(client: Client, project: str, wanted: str | None) -> str:
    for one in client.certificates(find_project(client, project)):
        if wanted in (None, one["id"]):
            return one["id"]
    raise Failure(f"This project has no certificate{f' {wanted!r}' if wanted else ''}.")


def _note(one: Certificate) -> str:
    if one["decisions_left"] is not None:
        return f"about {one['decisions_left']:,} decisions left"
    if one["state"] == "certified" and (claim := one["claim"]):
        return f"{claim['machine_labels']:,} machine labels, at most {claim['wrong_at_most']:,} wrong"
    return one["reason"] or ""
