"""Split and pinned exports, through the API."""

import hashlib
import io
import json
import zipfile
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from PIL import Image

from fewlabels.local.backups.copying import back_up, restore_from
from fewlabels_core.backend import Backend
from fewlabels_core.maintenance.tidying import tidy
from fewlabels_core.settings import Settings
from fewlabels_core.storage.store import Stored
from fewlabels_core.tables import PinnedExport
from tests.installation import Installation, ok, on, refused
from tests.pictures import encoded, pool
from tests.requirements import require_dataset

pytestmark = pytest.mark.slow
QUICK = {"split": "70,15,15", "near_copies": False}


def labeled(site, files):
    project = site.project(auto_train=False)
    project.upload(files, labels_from_folders=True)
    return project


def parts_of(project, **options):
    return {row["file_name"]: row["split"] for row in project.export(**QUICK | options)}


@on("sqlite", "postgres")
def test_a_split_is_stratified_and_stays_as_the_pool_grows_and_labels_change(site):
    project = labeled(site, pool(60))
    [unlabeled] = project.upload(pool(1, 500))
    first = parts_of(project)
    expected = {"train": 14, "validation": 3, "test": 3}
    assert Counter(part for name, part in first.items() if name.startswith("blue") and part) == expected
    assert first.pop(unlabeled["name"]) == "" and "split" not in project.export()[0]

    project.upload(pool(60, 60), labels_from_folders=True)
    one_of_each_part = {part: name for name, part in first.items()}.values()
    ok(project.answer(*[(image.id, "none") for image in project.images() if image.name in one_of_each_part]))
    parts_of(project, split="50,50")
    later = parts_of(project, split="0.7, 0.15, 0.15")
    assert first.items() <= later.items()
    counts = project.get("export/contents?split=70,15,15&near_copies=false")["parts"]
    assert counts == Counter(filter(None, later.values())) and abs(counts["test"] - 18) <= 2
    assert "add up to 100" in refused(site.admin.get(f"{project.path}/export?split=70,20,20"), 422)


def test_groups_stay_on_one_side_and_a_field_named_split_keeps_its_own_column(site):
    project = labeled(site, files := pool(90))
    rows = [f"{name},{number // 6},mine" for number, (name, _) in enumerate(files)]
    ok(project.import_fields("\n".join(["file_name,visit,split", *rows])))
    project.change(grouping={"by": "field", "field": "visit"})
    sides = defaultdict(set)
    for row in project.while_working(lambda: project.export(**QUICK, metadata=True)):
        sides[row["visit"]].add(row["split"])
        assert row["field=split"] == "mine"
    assert Counter(map(tuple, sides.values())) == {("train",): 11, ("validation",): 2, ("test",): 2}


def test_near_copies_stay_on_one_side_with_the_real_encoder(site, real_model):
    site.settings.encoder, files = str(real_model), []
    for number, path in enumerate(sorted(require_dataset("trashnet").rglob("*.jpg"))[::5]):
        files.append((f"red/{number}.jpg", path.read_bytes()))
        if number < 12:
            files.append((f"red/{number}.copy.jpg", encoded(Image.open(path), "JPEG", quality=80)))
    project = labeled(site, files)
    assert "No worker" in refused(site.admin.get(f"{project.path}/export?split=50,50"), 409)
    parts = project.while_working(lambda: parts_of(project, split="50,50", near_copies=True))
    assert [parts[f"red/{n}.jpg"] for n in range(12)] == [parts[f"red/{n}.copy.jpg"] for n in range(12)]
    assert abs(Counter(parts.values())["test"] - 36) <= 2


def test_every_format_has_the_same_parts_and_loaders_read_them(site, tmp_path):
    import datasets
    from torchvision.datasets import ImageFolder

    project = labeled(site, pool(60))
    ok(project.import_fields("file_name,note\nred/0.png,only here"))
    parts = parts_of(project)
    lines = map(json.loads, project.download("jsonl", **QUICK).splitlines())
    assert {line["file_name"]: line["split"] for line in lines} == parts
    for format in ("folders", "imagefolder"):
        zipfile.ZipFile(io.BytesIO(project.download(format, **QUICK, metadata=True))).extractall(
            tmp_path / format
        )
    loaded = datasets.load_dataset(
        "imagefolder", data_dir=tmp_path / "imagefolder", cache_dir=tmp_path / "cache"
    )
    assert {path: part for part, rows in loaded.items() for path in rows["original_path"]} == parts
    assert Counter(ImageFolder(tmp_path / "folders/test").targets) == {0: 3, 1: 3, 2: 3}

    for format in ("csv", "xlsx", "jsonl", "label-studio"):
        again = site.project(images=60)
        ok(again.import_labels(project.download(format, **QUICK)))
        assert again.labels() == project.labels()


def pin(project, name, **options):
    return project.admin.post(f"{project.path}/pinned-exports", json={"name": name, **options})


@on("sqlite", "postgres+s3")
def test_a_pinned_export_outlasts_changes_tidying_and_a_restore(site, tmp_path, monkeypatch):
    project = labeled(site, pool(12))
    made = ok(pin(project, "paper-v1", format="folders", **QUICK), 201)
    path, reader = f"{project.path}/pinned-exports/paper-v1", project.limited("read")
    first = reader.get(path).content
    assert (hashlib.sha256(first).hexdigest(), len(first)) == (made["sha256"], made["byte_size"])
    assert len(zipfile.ZipFile(io.BytesIO(first)).namelist()) == 13

    ok(site.admin.delete(f"/classes/{project.classes['red']}"))
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [project.images()[0].id]}))
    assert "never changes" in refused(pin(project, "paper-v1"), 409)
    with monkeypatch.context() as patched:
        patched.setattr(Stored, "is_old", True)
        tidy(site.backend)
    assert reader.get(path).content == first and project.get("pinned-exports")["items"] == [made]

    back_up(site.backend, tmp_path / "backup", lambda *_: None)
    (tmp_path / "restored").mkdir()
    with closing(Backend(Settings(data_dir=tmp_path / "restored"))) as restored:
        restore_from(tmp_path / "backup", restored, lambda *_: None)
        assert Installation(restored).admin.get(path).content == first
    [row] = site.rows(PinnedExport)
    ok(site.admin.delete(path))
    assert "paper-v1" in refused(reader.get(path), 404) and not site.backend.blobs.exists(row.blob_key)


def test_a_damaged_pin_is_never_served_and_a_failed_one_is_not_kept(site):
    project = site.project(images=3)
    refused(pin(project, "empty", format="folders"), 409)
    for name in ("../up", "a b", "", "é"):
        assert refused(pin(project, name), 422).startswith("name: ")
    ok(pin(project, "v1"), 201)
    [row] = site.rows(PinnedExport)
    file = site.backend.blobs.path(row.blob_key)
    file.write_bytes(file.read_bytes().replace(b"red", b"bed"))
    assert "pinned export" in refused(site.admin.get(f"{project.path}/pinned-exports/v1"), 503)
