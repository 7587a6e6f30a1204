"""Training, exporting and predicting from the command line, against one real `fewlabels up`."""

import csv
import json
import subprocess

import pytest

from tests.pictures import COLOURS, colour_of, pool, write_folder
from tests.running import COMMAND, wait_until


@pytest.fixture
def project(client):
    created = client.create_project("colours", list(COLOURS))
    class_ids = {named["name"]: named["id"] for named in created["classes"]}
    images = client.upload_images(created["id"], pool(30))[:9]
    client.label(created["id"], {image["id"]: class_ids[colour_of(image["name"])] for image in images})
    return created["id"]


def fewlabels(running, *arguments):
    command = [*COMMAND, *map(str, arguments), "--url", running.url, "--token", running.token]
    return subprocess.run(command, capture_output=True, text=True)


def test_train_export_and_predict_with_and_without_the_server(running, project, tmp_path):
    wrong = fewlabels(running, "train", "--project", project, "-o", "lora-rank=4")
    assert wrong.returncode == 1 and "lora_rank: fixmatch has no such option" in wrong.stderr
    trained = fewlabels(
        running, "train", "--project", project, "--promote=always", "-o", "steps=5", "-o", "swa=true"
    )
    assert trained.returncode == 0 and "is in use" in trained.stdout, trained.stderr

    export = ("export-model", tmp_path / "model", "--project", project)
    assert (
        fewlabels(running, *export).returncode == 0
        and "`fixmatch`" in (tmp_path / "model/README.md").read_text()
    )
    assert "exists already" in fewlabels(running, *export).stderr

    folder = write_folder(tmp_path / "new", [*pool(6, start=50), ("red/bad.png", b"x"), (".DS_Store", b"x")])
    for source in (("--model", tmp_path / "model"), ("--project", project)):
        done = fewlabels(running, "predict", folder, *source)
        assert done.returncode == 3 and done.stderr.startswith("red/bad.png: not a readable")
        rows = list(csv.DictReader(done.stdout.splitlines()))
        assert len(rows) == 6 and all(row["label"] == colour_of(row["file_name"]) for row in rows)
    assert (
        "not a model.onnx" in fewlabels(running, "predict", folder, "--model", folder / "red/bad.png").stderr
    )


def test_a_killed_worker_s_training_goes_on_from_its_checkpoint(running, client, project):
    started = fewlabels(running, "train", "--project", project, "--minutes=0.15", "--no-wait", "--json")
    job_id = json.loads(started.stdout)["id"]

    def losses():
        return (running.api.get(f"/jobs/{job_id}").json()["result"] or {}).get("losses", [])

    wait_until(lambda: (running.data / f"blobs/inputs/{job_id}/checkpoint").exists(), what="a checkpoint")
    first_point = losses()[0]
    running.child("fewlabels_worker", "train").kill()
    job = client.wait_for_job(job_id)
    assert job["state"] == "done", job["error"]
    [version] = [version for version in client.models(project) if version["network"]]
    # A run that began again would have taken other steps in its first stretch of time.
    assert version["losses"][0] == first_point and 8 < version["network"]["seconds"] < 11
