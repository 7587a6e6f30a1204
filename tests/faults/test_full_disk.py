"""The database and the files on a small disk of their own, which is filled to the last byte."""

import hashlib
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from tests.faults.setups import SETUPS, running_setup
from tests.faults.trial import new_project, wait_until_settled
from tests.installation import ok, refused
from tests.pictures import encoded, pool, zipped
from tests.requirements import require_program


@pytest.fixture
def disk():
    mount = require_program("mount", install="apt install mount")
    with tempfile.TemporaryDirectory() as folder:
        mounted = subprocess.run(
            [mount, "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder], capture_output=True
        )
        if mounted.returncode:
            pytest.skip("mounting a small disk needs Linux and root")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**16))


@pytest.mark.parametrize("kind", SETUPS)
def test_a_full_disk_is_named_leaves_no_half_file_and_passes(kind, variables, disk, tmp_path):
    photo = ("red/big.png", encoded(Image.frombytes("RGB", (900, 900), os.urandom(3 * 900**2))))
    with running_setup(kind, tmp_path, variables, disk) as setup:
        project = new_project(setup, pool(30))
        path, api, red = f"/projects/{project['id']}", setup.api, project["classes"][-1]["id"]
        wait_until_settled(setup, project)
        images = [item["id"] for item in ok(api.post(f"{path}/queue/lease", json={"count": 30}))["items"]]
        labels = {"labels": [{"image_id": image, "class_id": red} for image in images * 3]}

        def label():
            return api.post(f"{path}/labels", json=labels)

        fill(disk / "ballast")
        for files in ([photo], pool(5, 100)):
            assert "disk is full" in refused(
                api.post(f"{path}/images", files=[("files", f) for f in files]), 507
            )
        assert "disk is full" in refused(api.post(f"{path}/archives", files={"file": zipped([photo])}), 507)
        saved = 0
        while (response := label()).is_success:  # a database has some room of its own
            saved += 1
            fill(disk / "ballast")
        assert "disk is full" in refused(response, 507)
        assert (
            ok(api.get(f"{path}/status"))["images"] == 30
            and api.get(f"/images/{images[0]}/display").is_success
        )
        originals = list(setup.data.glob("blobs/images/*/*"))
        assert [hashlib.sha256(file.read_bytes()).hexdigest() for file in originals] == [
            file.name for file in originals
        ]

        (disk / "ballast").unlink()
        ok(label())
        assert ok(api.post(f"{path}/images", files={"files": photo}))["results"][0]["status"] == "added"
        wait_until_settled(setup, project)
        assert len(ok(api.get(f"/images/{images[0]}"))["history"]) == 3 * (saved + 1)
        assert len(originals) == 30 and list(setup.data.glob("blobs/partial/*")) == []
