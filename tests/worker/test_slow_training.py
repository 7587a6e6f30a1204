"""Train jobs that learn from pixels: options, progress, stopping and failing."""

import io

import numpy as np
import pytest
import torch
from PIL import Image as Picture

from fewlabels_core.jobs import workers
from fewlabels_core.tables import Job, TrainedNetwork
from fewlabels_ml.training.pipeline import Pipeline
from fewlabels_worker.embedding.networks import read_network
from fewlabels_worker.training import images, slow_loop
from tests.damaging import harm
from tests.installation import ok, refused
from tests.ml.training.toys import weights_of
from tests.pictures import COLOURS, pool

pytestmark = pytest.mark.slow

QUICK = {"method": "fixmatch", "steps": 8, "batch_size": 4, "promote": "never"}


@pytest.fixture
def at_step(monkeypatch):
    """Runs an action once, when that many steps are done. Every step is reported."""
    actions, run = {}, Pipeline.run

    def one_step(pipeline, _seconds):
        actions.pop(pipeline.steps, lambda: None)()
        run(pipeline, 1e-9)

    monkeypatch.setattr(Pipeline, "run", one_step)
    return actions


def test_a_job_reports_its_losses_and_time_left_and_can_be_cancelled(site, project, at_step):
    job, seen = ok(site.admin.post(f"{project.path}/train", json=QUICK)), []
    at_step[4] = lambda: seen.append(site.job(job["id"]))
    at_step[5] = lambda: ok(site.admin.post(f"/jobs/{job['id']}/cancel"))
    at_step[6] = lambda: pytest.fail("it went on")
    site.work()
    [running] = seen
    assert (running["progress"], running["result"]["stage"], running["method"]) == (
        0.45,
        "Training",
        "fixmatch",
    )
    assert running["seconds_left"] > 0 and set(running["result"]["losses"][-1]) == {
        "progress",
        "labeled",
        "unlabeled",
    }
    assert site.job(job["id"])["state"] == "cancelled" and site.rows(TrainedNetwork) == []


def test_a_killed_worker_s_job_resumes_from_its_checkpoint_with_the_same_examples(site, project, at_step):
    def die():
        raise SystemExit

    site.settings.checkpoint_seconds = 1e-9
    unbroken = project.train(**QUICK)
    job = ok(site.admin.post(f"{project.path}/train", json=QUICK))
    at_step[5] = die
    with pytest.raises(SystemExit):
        site.work()
    project.label_truly(project.lease(3))
    with site.backend.write() as session:
        workers.bury(session, "test-worker")
    at_step[0] = lambda: pytest.fail("it started afresh")
    site.work()
    assert site.job(job["id"])["state"] == "done" and not site.backend.blobs.exists(f"inputs/{job['id']}")
    assert torch.equal(*(weights_of(read_network(site.backend, made["id"])) for made in (job, unbroken)))


@pytest.mark.parametrize("file", ["checkpoint", "examples"])
def test_a_job_whose_own_file_is_damaged_begins_again(site, project, at_step, file):
    def die():
        raise SystemExit

    site.settings.checkpoint_seconds = 1e-9
    job, begun = ok(site.admin.post(f"{project.path}/train", json=QUICK)), []
    at_step[2] = die
    with pytest.raises(SystemExit):
        site.work()
    harm(site, f"inputs/{job['id']}/{file}")
    with site.backend.write() as session:
        workers.bury(session, "test-worker")
    at_step[0] = lambda: begun.append(True)
    site.work()
    assert site.job(job["id"])["state"] == "done" and begun


def test_failures_say_why_and_leave_the_current_model(site, project):
    before = project.get("status")["model_version"]
    assert "NaN" in project.train(**QUICK | {"learning_rate": 1e30, "promote": "always"})["error"]
    site.settings.backbones = ["no such folder"]
    assert "FEWLABELS_BACKBONES" in project.train(**QUICK)["error"]
    assert project.get("status")["model_version"] == before and len(project.get("models")["items"]) == 1

    lonely = site.project(images=9)
    lonely.label_truly([image for image in lonely.images() if image.name.startswith("red")])
    assert "Too few labels" in lonely.train(**QUICK)["error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "lora", "threshold": 0.5}, "threshold: lora has no such option"),
        ({"method": "finetune", "backbone": "someone/else"}, "not registered"),
        ({"method": "distill", "teacher": "none"}, "needs one"),
        ({"method": "moco", "start_from": 1, "pretrained": False}, "start_from decides"),
        ({"method": "head", "image_size": 64}, "with a backbone"),
    ],
)
def test_options_that_make_no_sense_are_refused(site, options, cause):
    assert cause in refused(site.admin.post(f"{site.project().path}/train", json=options), 422)


def test_options_reach_the_trainer_and_the_version_s_recipe(site, project, monkeypatch):
    recipes = []
    monkeypatch.setattr(slow_loop, "Pipeline", lambda *given: recipes.append(given[2]) or Pipeline(*given))
    ok(site.admin.patch(project.path, json={"invariances": {"mirror": False}}))
    changed = ok(site.admin.patch(project.path, json={"invariances": {"colour": False}}))
    assert changed["invariances"] == {"mirror": False, "rotation": "slight", "colour": False, "crop": True}
    options = {"augmentation": "augmix", "swa": True, "threshold": 0.6, "seed": 3}
    job = project.train(**QUICK, **options, teacher="label-propagation", image_size=32, minutes=2)
    [recipe], version = recipes, project.get(f"models/{job['result']['model_version']}")
    assert (
        options.items() <= vars(recipe).items()
        and not recipe.invariances.mirror
        and 60 <= recipe.seconds < 120
    )
    assert (options | {"image_size": 32, "steps": 8, "images": 21}).items() <= version["network"].items()


def test_a_pretrained_network_needs_no_labels_and_can_be_trained_further(site):
    project = site.project(images=30)
    pretrained = project.train(**QUICK | {"method": "simclr", "promote": "always"})
    assert (
        ok(site.admin.get(project.path))["method"] == "simclr"
        and project.get("status")["model_version"] is None
    )
    number = pretrained["result"]["model_version"]
    assert "before any label" in refused(site.admin.post(f"{project.path}/models/{number}/export"), 409)

    project.label_truly(project.lease(9))
    tuned = project.train(**QUICK | {"method": "finetune", "start_from": number, "learning_rate": 1e-9})
    torch.testing.assert_close(
        *(weights_of(read_network(site.backend, job["id"])) for job in (pretrained, tuned))
    )


def test_a_head_can_sit_on_a_frozen_backbone(site, project):
    job = project.train(method="head", backbone=site.settings.backbones[0], promote="always")
    assert project.get(f"models/{job['result']['model_version']}")["network"]["image_size"] == 64
    assert [p["label"] for p in ok(project.predict(pool(3, start=99)))["predictions"]] == list(COLOURS)


def test_no_image_of_the_reserve_is_trained_on(site, monkeypatch):
    project, read, decode = site.project(images=240), [], images.decode
    project.label_truly([image for image in project.images() if not 0.1 <= image.random_key < 0.9])
    monkeypatch.setattr(images, "decode", lambda *a, **k: read.extend(a[1]) or decode(*a, **k))
    project.train(**QUICK, teacher="none")
    assert sorted(read) == sorted(image.number for image in project.images() if image.random_key >= 0.1)


def test_the_preview_follows_the_project_s_settings(site, project):
    def brightness_changes():
        sheet = Picture.open(io.BytesIO(project.awaiting("GET", "augmentation-preview").content))
        tiles = np.asarray(sheet.resize((7, 3), Picture.Resampling.BOX)).astype(int)
        return np.abs(tiles - tiles[:, :1]).max()

    assert brightness_changes() > 30
    ok(
        site.admin.patch(
            project.path, json={"invariances": {"colour": False, "crop": False, "rotation": "none"}}
        )
    )
    assert brightness_changes() < 8 and site.rows(Job, kind="preview") == []
    assert "no images" in refused(site.admin.get(f"{site.project().path}/augmentation-preview"), 409)
