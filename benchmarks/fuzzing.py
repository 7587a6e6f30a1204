"""schemathesis against every route, in both set-ups."""

import re
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.faults import class_files, side_by_side
from tests.faults.fuzzing import fuzz
from tests.faults.setups import SETUPS, running_setup


def _column(kind: str, pool: Path, examples: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, running_setup(kind, Path(folder), {}) as setup:
        ended = fuzz(setup, class_files(pool)[:60], examples, "coverage,fuzzing")
    if ended.returncode:
        print(ended.stdout, ended.stderr, file=sys.stderr)
    return {
        "operations": re.findall(r"Tested: (\d+)", ended.stdout)[0],
        "requests": re.findall(r"Test cases:\s+(.+)", ended.stdout)[0],
        "verdict": "FAILED" if ended.returncode else "no failure",
    }


def main(
    pool: Annotated[Path, typer.Argument(exists=True, help="Holds a folder of images for each class.")],
    examples: int = 30,
) -> None:
    print(side_by_side({kind: _column(kind, pool, examples) for kind in SETUPS}))


if __name__ == "__main__":
    typer.run(main)
