"""The `fewlabels` command."""

import sys

import typer

from fewlabels.client import ApiError
from fewlabels.local.simulate import simulate
from fewlabels.local.up import up
from fewlabels.models import export_model, train
from fewlabels.predict import predict
from fewlabels.upload import upload

app = typer.Typer(
    help="Label a pool of images with as few human decisions as possible.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (up, upload, train, export_model, predict, simulate):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="fewlabels")
    except ApiError as error:
        sys.exit(f"fewlabels: {error}")
