import io
import os
import tarfile
import zipfile
from functools import partial

import pytest

from fewlabels.local.up.pools import Pools
from fewlabels_core.jobs.states import recover
from fewlabels_core.pool.ingest import files as ingest
from fewlabels_core.pool.ingest import image_files
from fewlabels_core.tables import Job
from tests.installation import ok, refused
from tests.pictures import picture, pool, write_folder, zipped


def imported(site, archive, **options):
    project = site.project(classes=[])
    job = ok(site.admin.post(f"{project.path}/archives", files={"file": archive}, data=options), 202)
    site.work("import-archive")
    return project, site.job(job["id"])


def problems(job):
    return {problem["name"]: problem["reason"] for problem in job["result"]["problems"]}


def tarred(files, compression="", special=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as archive:
        for name, data in files:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, kind in special:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, files[0][0]
            archive.addfile(member)
    return stream.getvalue()


@pytest.mark.parametrize(
    "pack", [zipped, *(partial(tarred, compression=kind) for kind in ("", "gz", "bz2", "xz"))]
)
def test_an_archive_s_images_go_in_under_safe_names_and_the_rest_is_listed(site, tmp_path, pack):
    odd = [
        ("../../up.png", picture(7)),
        (f"{tmp_path}/absolute.png", picture(8)),
        ("windows\\größe.png", picture(9)),
        ("copy.png", pool(1)[0][1]),
        ("__MACOSX/._0.png", b"x"),
        ("inner.zip", zipped(pool(1))),
    ]
    project, job = imported(site, pack([*pool(3), *odd]))
    assert (job["state"], job["progress"]) == ("done", 1)
    assert [job["result"][status] for status in ("added", "duplicate", "ignored", "rejected")] == [6, 1, 1, 1]
    assert list(problems(job)) == ["inner.zip"]
    assert {"up.png", "windows/größe.png", "copy.png"} <= {row["file_name"] for row in project.export()}
    assert not list(tmp_path.rglob("*.png")) and not list(site.backend.blobs.listing("inputs"))
    assert ok(site.admin.get(project.path))["classes"] == []


def test_folders_become_classes_when_asked(site):
    project, job = imported(site, zipped(pool(6)), labels_from_folders=True)
    assert job["result"]["labeled"] == 6
    assert all(row["file_name"].startswith(f"{row['label']}/") for row in project.export())


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_data_set_as_it_is_shared_is_labeled_by_its_class_folders(site, monkeypatch, pack):
    monkeypatch.setattr(ingest, "BATCH_FILES", 1)
    expected = {
        "set/cover.png": "",
        "set/test/1.png": "",
        "set/train/cafe\u0301/1.png": "caf\u00e9",
        "set\\val\\caf\u00e9\\1.png": "caf\u00e9",
        "set/train/train/1.png": "train",
        "set/train/no_label/1.png": "",
        "set/_unlabeled/day 1/1.png": "",
    }
    files = [(name, picture(seed)) for seed, name in enumerate(expected)]
    clutter = ["__MACOSX/set/x/1.png", "set/val/y/._1.png", "set/val/z/.DS_Store", "set/val/w/Thumbs.db"]
    others = [(name, picture(99)) for name in clutter] + [("set/val/train/copy.png", files[2][1])]
    project, job = imported(site, pack(files + others), labels_from_folders=True)
    assert [row["label"] for row in project.export() if "copy" not in row["file_name"]] == list(
        expected.values()
    )
    assert [named["name"] for named in ok(site.admin.get(project.path))["classes"]] == ["caf\u00e9", "train"]
    assert job["result"]["ignored"] == 4 and "conflict" in problems(job)["set/val/train/copy.png"]


def test_a_zip64_goes_in(site, monkeypatch):
    with monkeypatch.context() as small:
        small.setattr(zipfile, "ZIP64_LIMIT", 10)
        data = zipped(pool(3))
    assert b"PK\x06\x06" in data and imported(site, data)[1]["result"]["added"] == 3


def test_an_archive_that_unpacks_past_the_limit_is_refused_by_name(site):
    site.settings.max_unpacked_bytes = 1000
    files, path = [*pool(2), ("big.png", bytes(1000))], site.project().path
    response = site.admin.post(f"{path}/archives", files={"file": zipped(files)})
    assert "FEWLABELS_MAX_UNPACKED_BYTES" in refused(response, 413)
    _, job = imported(site, tarred(files, "gz"), labels_from_folders=True)
    assert "FEWLABELS_MAX_UNPACKED_BYTES" in job["error"] and job["result"]["labeled"] == 2
    response = site.admin.post(f"{path}/archives", files={"file": zipped([])}, data={"name_encoding": "no"})
    assert "name_encoding" in refused(response, 422)


def test_an_import_whose_worker_died_goes_on_where_it_was(site, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_FILES", 2)
    inspect, seen = image_files.inspect_and_decode, []

    def dying(data, *limits):
        seen.append(data)
        if len(seen) == 5:
            with site.backend.write() as session:
                recover(session, session.query(Job).filter_by(kind="import-archive").one())
        return inspect(data, *limits)

    monkeypatch.setattr(image_files, "inspect_and_decode", dying)
    _, job = imported(site, zipped([("bad.png", b"x"), *pool(7)]))
    assert [job["result"][status] for status in ("added", "duplicate", "rejected")] == [7, 0, 1]
    assert list(problems(job)) == ["bad.png"] and len(seen) == 10


def test_links_and_devices_in_a_tar_are_refused(site):
    special = [("soft.png", tarfile.SYMTYPE), ("pipe.png", tarfile.FIFOTYPE), ("folder", tarfile.DIRTYPE)]
    _, job = imported(site, tarred(pool(1), special=special))
    assert job["result"]["added"] == 1 and list(problems(job)) == ["soft.png", "pipe.png"]


def test_damaged_locked_and_oversized_members_of_a_zip_are_refused_alone(site):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("damaged.png", picture(1))
        archive.writestr("locked.png", picture(2))
        archive.getinfo("locked.png").flag_bits |= 1
        archive.writestr("swollen.png", bytes(10**6), zipfile.ZIP_DEFLATED)
        archive.writestr("good.png", picture(3))
    site.settings.max_image_bytes = 10**5
    _, job = imported(site, stream.getvalue().replace(picture(1), picture(1)[::-1]))
    found = problems(job)
    assert "CRC" in found["damaged.png"] and "password" in found["locked.png"]
    assert "over the limit" in found["swollen.png"] and job["result"]["added"] == 1


@pytest.mark.parametrize("length", [6 * 512, 6 * 512 + 20, 7 * 512 + 20])
def test_a_tar_cut_short_fails_but_keeps_what_came_before(site, length):
    # A header and the data take a block of 512 bytes each.
    project, job = imported(site, tarred(pool(5))[:length])
    assert job["state"] == "failed" and "cut short" in job["error"]
    assert project.get("status")["images"] == job["result"]["added"] == 3


def test_a_folder_is_read_once_despite_loops_and_pipes_and_can_be_read_again(site, tmp_path):
    folder = write_folder(tmp_path, [*pool(4), (".git/x.png", picture(9))])  # holds the data folder too
    (folder / "red" / "loop").symlink_to(folder)
    (folder / "dangling.png").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.png")
    project_ids = set()
    for added, duplicates in ((4, 0), (0, 4)):
        project_ids.add(Pools(folder, [], labels_from_folders=False, demo=False).load(site.backend))
        site.work("import-folder")
        job = next(job for job in ok(site.admin.get("/jobs"))["items"] if job["kind"] == "import-folder")
        assert (job["result"]["added"], job["result"]["duplicate"]) == (added, duplicates)
        assert sorted(problems(job)) == ["dangling.png", "pipe.png"]
    assert len(project_ids) == 1
