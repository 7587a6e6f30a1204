"""Data folders that releases wrote. None is ever replaced: every later release must open them all.

`FEWLABELS_TEST_STORE=1 pytest tests/migrations -k current_format` adds the one for a new format.
"""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from fewlabels.local.backups import back_up, restore_from
from fewlabels_core.backend import Backend
from fewlabels_core.settings import Settings
from fewlabels_core.tables import Project
from fewlabels_migrations import latest_revision, upgrade
from tests.installation import PASSWORD, Installation, ProjectUnderTest, ok
from tests.pictures import colour_of

STORED = Path(__file__).parent / "stored"
VIEWS = ("", "/members", "/imports", "/disagreements", "/gold", "/annotators")


def is_within(old, new):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def views_of(project):
    return {view: ok(project.admin.get(project.path + view)) for view in VIEWS} | {
        "export": project.export(provenance=True)
    }


@pytest.mark.parametrize("archive", sorted(STORED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_folder_opens_whole(archive, empty, tmp_path):
    """In place on SQLite, and restored on PostgreSQL."""
    folder = empty.settings.data_dir if empty.database.is_embedded else tmp_path / "stored"
    shutil.unpack_archive(archive, folder)
    if empty.database.is_embedded:
        upgrade(empty.database)
    else:
        assert restore_from(folder, empty, lambda *_: None).missing == []
    site, expected = Installation(empty), json.loads((folder / "expected.json").read_text())
    project = ProjectUnderTest(site, expected[""])
    assert is_within(expected, views_of(project))
    ok(site.client().post("/session", json={"name": "first", "password": PASSWORD}))
    assert all(site.admin.get(f"/images/{image.id}/display").is_success for image in project.images())

    # Its waiting job fits a model on the stored embeddings and graph.
    assert "rank" in site.work("rank")
    queue = project.get("queue")["items"]
    assert queue and all(item["suggestion"]["name"] == colour_of(item["name"]) for item in queue)


def test_the_current_format_has_a_stored_folder(tmp_path, tiny_encoder):
    archive = STORED / f"{latest_revision()}.zip"
    if os.environ.get("FEWLABELS_TEST_STORE") and not archive.exists():
        settings = Settings(data_dir=tmp_path / "data", cache_dir=tmp_path, encoder=str(tiny_encoder))
        with closing(Backend(settings)) as backend:
            upgrade(backend.database)
            project = fill(Installation(backend))
            with backend.write() as session:
                session.get_one(Project, project.id).encoder = "tiny"
            back_up(backend, tmp_path / "stored", lambda *_: None)
            (tmp_path / "stored" / "expected.json").write_text(json.dumps(views_of(project)))
        shutil.make_archive(archive.with_suffix(""), "zip", tmp_path / "stored")
    assert archive.exists(), __doc__


def fill(site):
    """Embedded, with every kind of answer. No model is fitted, so that the repository holds no weights."""
    project = site.project(
        images=30, classes=["red", "green", "blue", "pink"], overlap_share=0.5, guidelines="Be exact."
    )
    site.work("embed")
    first, second, reviewer = (
        site.annotator("first", project),
        site.annotator("second", project),
        site.reviewer("r", project),
    )
    images = sorted(project.images(), key=lambda image: image.number)
    ok(project.answer(*[(image.id, colour_of(image.name)) for image in images[:12]], client=first))
    ok(project.answer((images[0].id, "none"), (images[1].id, "none"), (images[12].id, "skip"), client=second))
    ok(project.answer((images[0].id, colour_of(images[0].name)), client=reviewer, via="dispute"))
    ok(project.answer((images[13].id, "blue"), (images[13].id, "retract"), (images[15].id, "pink")))
    ok(project.import_labels(f"{images[14].name},{colour_of(images[14].name)}"))
    ok(site.admin.post(f"/classes/{project.classes['pink']}/merge", json={"into": project.classes["red"]}))
    ok(site.admin.post(f"{project.path}/gold", json={"image_ids": [images[2].id]}))
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [images[16].id]}))
    return project
