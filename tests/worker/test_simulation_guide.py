"""The commands of docs/guides/simulate.md, on a made-up set and with one seed, for speed."""

import json
import re
import shlex

import pytest
from typer.testing import CliRunner

from benchmarks.tables import DOCS
from fewlabels.cli import app
from tests.pictures import pool, write_folder

GUIDE = (DOCS / "guides" / "simulate.md").read_text()


@pytest.mark.slow
def test_the_guides_commands_run_and_give_the_keys_that_it_lists(tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.setenv("FEWLABELS_ENCODER", str(tiny_encoder))
    monkeypatch.setenv("FEWLABELS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "my-set" / "pool", pool(210))
    write_folder(tmp_path / "my-set" / "test", pool(12, 210))
    rows = dict(re.findall(r"^\| (by budgets|`--finish`) \| (.*) \|$", GUIDE, re.MULTILINE))
    commands = re.findall(r"^fewlabels (simulate .*)", GUIDE, re.MULTILINE)
    assert commands
    for command in commands:
        done = CliRunner().invoke(app, [*shlex.split(command), "--seeds", "1", "--json"])
        assert done.exit_code == 0, done.output
        listed = rows["`--finish`" if "--finish" in command else "by budgets"]
        assert set(json.loads(done.stdout)) == set(re.findall(r"`(\w+)`", listed))
