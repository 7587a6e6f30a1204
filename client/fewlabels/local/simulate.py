"""`fewlabels simulate`: the command line."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table


def simulate(
    dataset: Annotated[Path, typer.Argument(help="A folder that holds pool/<class>/ and test/<class>/.")],
    strategy: Annotated[str, typer.Option(help="How to pick images.")] = "batchbald",
    budgets: Annotated[
        str, typer.Option(help="Numbers of labels at which to test, separated by commas.")
    ] = "20,40,70,100,200",
    batch: Annotated[int, typer.Option(min=1, help="Labels between two rankings.")] = 10,
    seeds: Annotated[int, typer.Option(min=1, help="How many runs to average.")] = 4,
    method: Annotated[str, typer.Option(help="head or label-propagation.")] = "head",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Play the annotator from class folders, and report test accuracy by number of labels."""
    # As in the workers: spinning threads crawl when anything else wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from fewlabels_core.errors import FewlabelsError
    from fewlabels_worker.simulation.report import simulate_folder

    logging.basicConfig(format="%(message)s")
    logging.getLogger("fewlabels_worker").setLevel(logging.INFO)
    try:
        report = simulate_folder(dataset, strategy, method, _whole_numbers(budgets), batch, seeds)
    except FewlabelsError as error:
        sys.exit(f"fewlabels: {error}")
    if as_json:
        print(json.dumps({"budgets": report.budgets, "accuracy": report.accuracy, "mean": report.mean}))
        return
    table = Table("labels", "accuracy, %", "spread over seeds", title=f"{dataset.name}: {strategy}")
    for budget, accuracy, spread in zip(report.budgets, report.accuracy, report.spread, strict=True):
        table.add_row(str(budget), f"{accuracy:.1f}", f"± {spread:.1f}" if seeds > 1 else "")
    table.add_section()
    table.add_row("mean", f"{report.mean:.1f}")
    Console().print(table)


def _whole_numbers(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and int(part) for part in parts):
        raise typer.BadParameter(
            f"{text!r} is not a list of numbers from 1 up, such as 20,40", param_hint="--budgets"
        )
    return [int(part) for part in parts]
