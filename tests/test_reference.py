"""The reference pages say what the code does."""

import re
import shutil

import pytest

from docs.generate import PAGES, REFERENCE, write
from fewlabels_server.projects.schemas import ProjectChanges


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date(name, tmp_path):
    write(fresh := shutil.copy(REFERENCE / name, tmp_path / name))
    assert (REFERENCE / name).read_text() == fresh.read_text(), "Run `make docs`."


def test_every_project_setting_is_listed():
    table = (REFERENCE / "settings.md").read_text().partition("## Project settings")[2]
    first_cells = " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(ProjectChanges.model_fields)
