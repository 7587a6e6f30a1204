"""A folder that is indexed where it lies."""

import csv
import io
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from fewlabels.cli import app
from fewlabels.local.backups.copying import back_up
from fewlabels.local.up import pools
from fewlabels.local.up.pools import Pools
from fewlabels_core.errors import DiskFull, InvalidInput
from fewlabels_core.maintenance.deletion import purge
from fewlabels_core.pool.ingest import files, folders
from fewlabels_core.storage import disk_space as space
from fewlabels_core.tables import Project
from fewlabels_worker.imports import progress
from tests.installation import ProjectUnderTest, ok, on, refused
from tests.pictures import COLOURS, picture, pool, write_folder, zipped

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "card" / "photos", [*pool(12), ("red/café.png", picture(99))])


def up(site, folder, in_place=True, labels=False, work=()):
    project_id = Pools(folder, list(COLOURS), labels, False, in_place).load(site.backend)
    site.work(*work)
    return ProjectUnderTest(site, ok(site.admin.get(f"/projects/{project_id}")))


def state_of(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (folder, *folder.rglob("*"))}


def named(project, name):
    return [image for image in sorted(project.images(), key=lambda i: i.number) if image.name == name]


def check(site, project):
    ok(site.admin.post(f"{project.path}/linked-folder/check"), 202)
    site.work()
    return {(file["path"], file["state"], file["labeled"]) for file in project.get("linked-folder")["lost"]}


def command(site, *words):
    return CliRunner().invoke(app, [*map(str, words), "--data", str(site.settings.data_dir)])


def disk_with(monkeypatch, free):
    monkeypatch.setattr(space.shutil, "disk_usage", lambda _: SimpleNamespace(free=free, total=free))


@on("sqlite", "postgres+s3")
def test_it_is_labeled_trained_on_exported_and_deleted_without_a_copy_or_a_write(site, folder, tmp_path):
    before, project = state_of(folder), up(site, folder)
    project.label_truly(project.lease(13))
    assert project.train(method="finetune", steps=2, batch_size=4)["state"] == "done"
    [image] = named(project, "red/café.png")
    assert site.admin.get(f"/images/{image.id}/original").content == picture(99)
    assert zipfile.ZipFile(io.BytesIO(project.download("folders"))).read("red/café.png") == picture(99)
    assert list(site.backend.blobs.listing("images")) == []
    assert back_up(site.backend, tmp_path / "backup", lambda *_: None).missing == []
    ok(site.admin.delete(project.path))
    purge(site.backend)
    assert site.rows(Project) == [] and state_of(folder) == before


@on("sqlite", "postgres")
def test_missing_and_changed_files_are_reported_keep_their_labels_and_can_come_back(site, folder):
    project = up(site, folder)
    project.label_truly(named(project, "red/0.png") + named(project, "green/1.png"))
    old = {name: (folder / name).read_bytes() for name in ("red/0.png", "green/1.png", "blue/2.png")}
    (folder / "red/0.png").unlink()
    (folder / "blue/2.png").unlink()
    (folder / "green/1.png").write_bytes(old["green/1.png"] + b"edited")
    (folder / "red/3.png").rename(folder / "red/renamed.png")
    changed = named(project, "green/1.png")[0].id
    assert "has changed" in refused(site.admin.get(f"/images/{changed}/display"), 404)

    lost = {
        ("red/0.png", "missing", True),
        ("blue/2.png", "missing", False),
        ("green/1.png", "changed", True),
    }
    assert check(site, project) == lost
    status = project.get("status")
    assert (status["images"], status["missing_files"], status["labeled"], status["model_stale"]) == (
        14,
        3,
        2,
        False,
    )
    assert project.labels() == {"red/0.png": "red", "green/1.png": "green"}
    assert project.get("images?missing_file=true")["total"] == 3
    assert "red/0.png" in refused(site.admin.get(f"{project.path}/export?format=folders"), 409)
    assert sorted(
        item["name"] for item in project.lease(20) if item["name"][-6:] in ("/1.png", "/2.png")
    ) == ["green/1.png"]

    write_folder(folder, [("red/0.png", old["red/0.png"])])
    project.upload([("blue/2.png", old["blue/2.png"])])
    assert check(site, project) == {("green/1.png", "changed", True)}


def test_a_file_that_goes_before_it_is_embedded_does_not_hold_up_the_pool(site, folder):
    project = up(site, folder, work=["import-folder"])
    project.label_truly(named(project, "red/0.png") + named(project, "green/1.png"))
    data = (folder / "red/0.png").read_bytes()
    (folder / "red/0.png").unlink()
    site.work()
    status = project.get("status")
    assert (status["embedded"], status["missing_files"], status["model_stale"], status["notice"]) == (
        12,
        1,
        False,
        None,
    )

    write_folder(folder, [("red/0.png", data)])
    assert check(site, project) == set() and project.get("status")["embedded"] == 13


def test_a_second_start_reads_only_what_is_new(site, folder, monkeypatch):
    up(site, folder)
    write_folder(folder, pool(1, start=50))
    read, reader = [], folders._read
    monkeypatch.setattr(folders, "_read", lambda folder, name: read.append(name) or reader(folder, name))
    assert up(site, folder, in_place=None).get("status")["images"] == 14
    assert up(site, folder, labels=True).get("status")["labeled"] == 14 and read == ["blue/50.png"]


def test_a_folder_that_is_gone_loses_nothing_and_is_relinked(site, folder, tmp_path):
    project = up(site, folder)
    image = project.images()[0]
    project.label_truly([image])
    moved = shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copyfile)
    shutil.rmtree(folder)
    assert "relink" in refused(site.admin.get(f"/images/{image.id}/display"), 503)
    assert check(site, project) == set() and "is gone" in project.get("status")["notice"]

    other = write_folder(tmp_path / "other", [(name, data + b"0") for name, data in pool(12)])
    assert "does not hold" in command(site, "relink", other, "--project", project.id).output
    assert command(site, "relink", moved, "--project", project.id).exit_code == 0
    assert site.admin.get(f"/images/{image.id}/display").is_success

    assert up(site, moved.rename(tmp_path / "again"), in_place=None).id == project.id
    status = project.get("status")
    assert (status["images"], status["labeled"], status["missing_files"], status["notice"]) == (
        13,
        1,
        0,
        None,
    )


@pytest.mark.parametrize(
    ("largest", "free", "in_place"), [(10**6, 10**9, False), (500, 10**9, True), (10**6, 500, True)]
)
def test_a_copy_is_made_only_if_it_is_small_and_fits(site, folder, monkeypatch, largest, free, in_place):
    monkeypatch.setattr(pools, "LARGEST_COPY", largest)
    disk_with(monkeypatch, free)
    assert ok(site.admin.get(up(site, folder, in_place=None).path))["in_place"] == in_place


def test_every_copy_asks_for_room_first(site, folder, monkeypatch, tmp_path):
    project = site.project(images=12)
    disk_with(monkeypatch, 100)
    with pytest.raises(DiskFull, match="--in-place"):
        up(site, folder, in_place=False)
    with pytest.raises(DiskFull, match="needs"):
        back_up(site.backend, tmp_path / "backup", lambda *_: None)
    assert "needs" in refused(
        site.admin.post(f"{project.path}/images", files=[("files", pool(1, 77)[0])]), 507
    )
    refused(site.admin.post(f"{project.path}/archives", files={"file": zipped(pool(3, 77))}), 507)
    assert len(site.rows(Project)) == 1 and project.get("status")["images"] == 12


def test_the_data_folder_may_not_lie_in_it(site, folder, tmp_path):
    with pytest.raises(InvalidInput, match="--data"):
        up(site, tmp_path)
    assert site.rows(Project) == []


def test_a_long_import_takes_turns_with_the_embedding(site, folder, monkeypatch):
    monkeypatch.setattr(files, "BATCH_FILES", 5)
    monkeypatch.setattr(progress, "TURN_SECONDS", 0)
    Pools(folder, [], False, False, True).load(site.backend)
    assert site.work("import-folder", "embed")[:3] == ["import-folder", "embed", "import-folder"]
    [job] = [job for job in ok(site.admin.get("/jobs"))["items"] if job["kind"] == "import-folder"]
    assert (job["state"], job["result"]["added"], job["result"]["duplicate"]) == ("done", 13, 0)


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("links", ["symbolic", "hard", "none"])
def test_a_folder_export_links_or_copies(site, folder, tmp_path, links, in_place):
    project, target = up(site, folder, in_place, labels=True, work=["import-folder"]), tmp_path / "sorted"
    assert command(site, "export-folder", target, "--project", project.id, "--links", links).exit_code == 0
    file = target / "green" / "1.png"
    assert file.read_bytes() == (folder / "green/1.png").read_bytes()
    assert (file.is_symlink(), file.lstat().st_nlink) == (links == "symbolic", 2 if links == "hard" else 1)
    with (target / "labels.csv").open(encoding="utf-8") as table:
        assert [(target / row["file_name"]).is_file() for row in csv.DictReader(table)] == [True] * 13
    assert "not an empty" in command(site, "export-folder", target, "--project", project.id).output
    if in_place:
        assert (
            "Nothing is written"
            in command(site, "export-folder", folder / "x", "--project", project.id).output
        )
