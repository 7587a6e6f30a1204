"""The examples in the docs, as they are printed, against a real server."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.pictures import pool, write_folder
from tests.requirements import require_program

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run_example(running, tmp_path):
    write_folder(
        tmp_path, [(f"pets/{number}.jpg", data) for number, (_, data) in enumerate(pool(12), start=1)]
    )
    settings = {"FEWLABELS_URL": running.url, "FEWLABELS_TOKEN": running.token}
    settings["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(page, language, typed=""):
        [code] = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
        command = [sys.executable] if language == "python" else ["bash", "-euo", "pipefail"]
        done = subprocess.run(
            [*command, "-c", code],
            cwd=tmp_path,
            env=os.environ | settings,
            input=typed,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_curl(run_example, tmp_path):
    for program in ("curl", "jq"):
        require_program(program, install=f"apt-get install {program}")
    run_example("api.md", "sh")
    rows = [line.split(",")[:3] for line in (tmp_path / "labels.csv").read_text().splitlines()[1:]]
    assert rows == [["garden/1.jpg", "cat", "person"], ["2.jpg", "dog", "import"]]


def test_commands(run_example, tmp_path):
    output = run_example("client.md", "sh")
    assert "2 to import" in output and "/join#" in output and re.search(r"labeled +2\n", output)
    assert zipfile.ZipFile(tmp_path / "pets.zip").namelist() == [
        "cat/1.jpg.png",
        "dog/2.jpg.png",
        "labels.csv",
    ]


def test_python(run_example, tmp_path):
    assert "'probabilities': {'cat'" in run_example("client.md", "python", "cat\ndog\n" * 5)
    assert zipfile.is_zipfile(tmp_path / "labels.xlsx")
