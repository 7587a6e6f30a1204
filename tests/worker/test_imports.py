import io
import os
import tarfile
import zipfile

import pytest

from fewlabels.local.pools import Pools
from tests.installation import ok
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
    "pack", [zipped, tarred, lambda files: tarred(files, "gz")], ids=["zip", "tar", "tgz"]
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
    assert not list(tmp_path.rglob("*.png")) and not list(site.backend.blobs.path("inputs").iterdir())
    assert ok(site.admin.get(project.path))["classes"] == []


def test_folders_become_classes_when_asked(site):
    project, job = imported(site, zipped(pool(6)), labels_from_folders=True)
    assert job["result"]["labeled"] == 6
    assert all(row["file_name"].startswith(f"{row['label']}/") for row in project.export())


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


def test_a_tar_cut_short_fails_but_keeps_what_came_before(site):
    # A header and the data take a block of 512 bytes each.
    project, job = imported(site, tarred(pool(5))[: 7 * 512 + 20])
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
