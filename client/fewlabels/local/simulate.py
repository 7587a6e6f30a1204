"""`fewlabels simulate`: the command line."""

import json
import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.table import Table

from fewlabels.local.installation import plain_errors
from fewlabels.terminal.options import JsonOption


def simulate(
    dataset: Annotated[
        Path,
        typer.Argument(help="A folder that holds pool/<class>/ and test/<class>/, or pool.csv and test.csv."),
    ],
    strategy: Annotated[str, typer.Option(help="How to pick images or texts.")] = "batchbald",
    budgets: Annotated[
        str, typer.Option(help="Numbers of labels at which to test, separated by commas.")
    ] = "20,40,70,100,200",
    batch: Annotated[int, typer.Option(min=1, help="Labels between two rankings.")] = 10,
    seeds: Annotated[int, typer.Option(min=1, help="How many runs to average.")] = 4,
    method: Annotated[str, typer.Option(help="head or label-propagation.")] = "head",
    finish: Annotated[
        float | None,
        typer.Option(
            min=0.001, max=0.5, help="Label the whole pool to this error rate, and count the decisions."
        ),
    ] = None,
    confidence: Annotated[
        float, typer.Option(min=0.5, max=0.9999, help="The confidence for --finish.")
    ] = 0.95,
    scope: Annotated[
        Literal["machine-labels", "pool"], typer.Option(help="What the rate of --finish is a share of.")
    ] = "machine-labels",
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            help="A model's name or folder. For texts also a name such as tfidf, and it may be repeated.",
            show_default="those of a new project",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play the annotator from known labels, and report test accuracy by number of labels."""
    from fewlabels_core.runtime.limits import limit_threads

    limit_threads()
    if encoder:
        os.environ["FEWLABELS_ENCODER"] = encoder[-1]
    from fewlabels_core.certificates.ledger import Goal
    from fewlabels_worker.simulation.report import finish_folder, simulate_folder

    logging.basicConfig(format="%(message)s")
    logging.getLogger("fewlabels_worker").setLevel(logging.INFO)
    with plain_errors():
        if finish is not None:
            goal = Goal(finish, confidence, scope)
            finished = finish_folder(dataset, goal, strategy, method, batch, seeds, encoder or ())
            return _print_finished(
                asdict(finished), f"{dataset.name}: at most {100 * finish:g}% wrong", as_json
            )
        report = simulate_folder(
            dataset, strategy, method, _whole_numbers(budgets), batch, seeds, encoder or ()
        )
    if as_json:
        print(json.dumps({"budgets": report.budgets, "accuracy": report.accuracy, "mean": report.mean}))
        return
    table = Table("labels", f"{report.measure}, %", "spread over seeds", title=f"{dataset.name}: {strategy}")
    for budget, accuracy, spread in zip(report.budgets, report.accuracy, report.spread, strict=True):
        table.add_row(str(budget), f"{accuracy:.1f}", f"± {spread:.1f}" if seeds > 1 else "")
    table.add_section()
    table.add_row("mean", f"{report.mean:.1f}")
    Console(markup=False, emoji=False).print(table)


def _print_finished(report: dict[str, Any], title: str, as_json: bool) -> None:
    noun = report.pop("noun")
    if as_json:
        return print(json.dumps(report))
    table = Table("", "", title=title, show_header=False)
    table.add_row(noun, f"{report['images']:,}")
    table.add_row("human decisions, median", f"{report['decisions']:,.0f}")
    table.add_row("of them spot checks, median", f"{report['audits']:,.0f}")
    table.add_row("human decisions, 90th percentile", f"{report['decisions_p90']:,.0f}")
    table.add_row("wrong labels in the pool, mean", f"{report['error']:.2%}")
    table.add_row("false certificates", f"{report['false_certificates']} of {len(report['runs'])} runs")
    Console(markup=False, emoji=False).print(table)


def _whole_numbers(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and int(part) for part in parts):
        raise typer.BadParameter(
            f"{text!r} is not a list of numbers from 1 up, such as 20,40", param_hint="--budgets"
        )
    return [int(part) for part in parts]
