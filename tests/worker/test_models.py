"""Training on request, predicting, and what is kept of old versions."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import delete

from fewlabels_core.catalog import METHODS
from fewlabels_core.tables import FeatureSnapshot, Job, ModelVersion, Worker
from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_worker.jobs import train as train_job
from fewlabels_worker.stored import versions
from fewlabels_worker.stored.snapshots import features_key, load_pool
from tests.installation import ok, refused
from tests.pictures import picture, pool
from tests.running import wait_until


@pytest.fixture
def project(site):
    project = site.project(images=30)
    project.label_truly(sorted(project.images(), key=lambda image: image.number)[:9])
    site.work()
    return project


def train(site, project, **options):
    job = ok(site.admin.post(f"{project.path}/train", json={"method": "head", **options}), 202)
    site.work()
    return site.job(job["id"])


def predict(site, project, files):
    with ThreadPoolExecutor(1) as thread:
        asked = thread.submit(site.admin.post, f"{project.path}/predict", files=[("files", f) for f in files])
        wait_until(lambda: site.work("predict") or asked.done())
        return asked.result()


@pytest.mark.parametrize("method", METHODS)
def test_a_promoted_model_is_in_use_and_classifies_new_files(site, project, method):
    job = train(site, project, method=method, promote="always", minutes=1)
    assert job["state"] == "done"
    colours = ["blue", "red", "green"]
    answer = ok(predict(site, project, [(f"{i}.png", picture(100 + i, c)) for i, c in enumerate(colours)]))
    assert answer["model_version"] == job["result"]["model_version"] == project.get("status")["model_version"]
    assert [(p["name"], p["label"]) for p in answer["predictions"]] == [
        (f"{i}.png", c) for i, c in enumerate(colours)
    ]
    for prediction in answer["predictions"]:
        assert sum(prediction["probabilities"].values()) == pytest.approx(1, abs=1e-4)
        assert prediction["confidence"] == max(prediction["probabilities"].values())
    assert project.get("status")["images"] == 30 and site.rows(Job, kind="predict") == []
    assert sum(bool(row["label"]) for row in project.export()) == 9, "predictions are not exported"


@pytest.mark.parametrize(("promote", "in_use"), [("if-better", 2), ("never", 1)])
def test_promotion_follows_the_request(site, project, promote, in_use):
    job = train(site, project, promote=promote)
    assert (job["result"]["model_version"], project.get("status")["model_version"]) == (2, in_use)
    refused(site.admin.post(f"/jobs/{job['id']}/cancel"), 409)


def test_another_method_has_to_win_on_the_choosing_half(site, monkeypatch):
    def result():
        return train(site, project, method="label-propagation")["result"]

    def fit_on_wrong_labels(features, labels, *rest, **options):
        return fit_model(features, Labels(labels.rows, (labels.classes + 1) % 3, 3), *rest, **options)

    project = site.project(images=300)
    project.label_truly([image for image in project.images()[:-12] if image.random_key < 0.05])
    project.label_truly(project.images()[-12:])
    site.work()
    assert "No held-out labels" in result()["reason"]
    project.label_truly([image for image in project.images() if 0.05 <= image.random_key < 0.1])
    assert not result()["promoted"], "a tie keeps the current model"
    monkeypatch.setattr(train_job, "fit_model", fit_on_wrong_labels)
    assert result()["promoted"] and ok(site.admin.get(project.path))["method"] == "label-propagation"


def test_training_needs_labels_and_a_known_method_and_waits_for_embedding(site):
    project = site.project(images=6)
    assert "head" in refused(site.admin.post(f"{project.path}/train", json={"method": "magic"}), 422)
    assert "no labels" in train(site, project)["error"]

    project.label_truly(project.upload(pool(3, start=6)))
    job = ok(site.admin.post(f"{project.path}/train", json={}))
    site.runner.run_job(job["id"])
    assert site.job(job["id"])["state"] == "queued"
    site.work()
    assert site.job(job["id"])["result"]["labels"] == 3


def test_predicting_says_what_is_missing(site, project):
    assert "no model" in refused(predict(site, site.project(), pool(1)), 409)
    assert "bad.png" in refused(predict(site, project, [*pool(1), ("bad.png", b"x")]), 422)
    with site.backend.write() as session:
        session.execute(delete(Worker))
    assert "No worker" in refused(
        site.admin.post(f"{project.path}/predict", files={"files": pool(1)[0]}), 503
    )
    assert list(site.backend.blobs.path("inputs").iterdir()) == []


def test_old_files_go_but_a_trained_version_can_still_be_used(site, project, monkeypatch):
    monkeypatch.setattr(versions, "RECENT_VERSIONS", 2)
    monkeypatch.setattr(versions, "RECENT_SNAPSHOTS", 1)
    [kept] = site.rows(ModelVersion, number=train(site, project)["result"]["model_version"])

    def predictions():
        features = load_pool(site.backend, kept.snapshot_id, "cpu").features
        return versions.read_model(site.backend.blobs, kept).predict_rows(features, np.arange(30))

    before = predictions()
    for start in range(30, 34):
        project.label_truly(project.upload(pool(1, start)))
        site.work("embed")
        site.work()
    with_weights = [version for version in site.rows(ModelVersion) if version.weights_key]
    assert sorted(version.number for version in with_weights) == [2, 5, 6]
    stored = site.backend.blobs.path(f"projects/{project.id}")
    assert len(list(stored.glob("models/*"))) == len(list(stored.glob("snapshots/*"))) == 3
    assert not site.backend.blobs.exists(features_key(site.rows(FeatureSnapshot, id=kept.snapshot_id)[0]))
    np.testing.assert_allclose(predictions(), before, atol=1e-4)
