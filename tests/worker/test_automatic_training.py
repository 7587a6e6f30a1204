"""Training that starts by itself."""

from itertools import cycle

import pytest

from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.tables import Job, TrainedNetwork
from fewlabels_core.training.gains import Gain, record_gain
from fewlabels_ml.training.pipeline import Pipeline
from tests.installation import ok
from tests.pictures import COLOURS

pytestmark = pytest.mark.slow


@pytest.fixture
def project(site):
    project = site.project(images=330, auto_train_minutes=0.01, audit_share=0)
    site.work()
    return project


def label(site, project, count, truly=False):
    """The project's train jobs, after the sweep that follows these labels. Most are wrong by default."""
    items = project.lease(count)
    if truly:
        project.label_truly(items)
    else:
        ok(project.answer(*[(item["id"], name) for item, name in zip(items, cycle(COLOURS))]))
    site.work("rank")
    sweep(site.backend)
    return [job for job in ok(site.admin.get("/jobs"))["items"] if job["kind"] == "train"]


def weigh(site, job, evidence):
    """As if at 80 labels, so that the next rankings do not measure it again on their random ones."""
    gain = Gain(labels=80, tested=40, errors_with=9, errors_without=9, loss_with=1, loss_without=1 + evidence)
    with site.backend.write() as session:
        record_gain(session.get_one(TrainedNetwork, job["id"]), gain)


def test_it_starts_when_the_labels_have_grown_enough_and_shows_its_cost(site, project):
    assert label(site, project, 39) == [] and project.get("training")["next_at_labels"] == 40
    [job] = label(site, project, 1)
    assert job["automatic"] and job["method"] == "fixmatch"
    site.work()
    weigh(site, job, evidence=9)
    training = project.get("training")
    assert (training["automatic_runs"], training["next_at_labels"]) == (1, 80) and training[
        "automatic_seconds"
    ] >= 0.3
    assert site.job(job["id"])["state"] == "done"
    weigh(site, job, evidence=0)
    assert project.get("training")["next_at_labels"] == 160 and len(label(site, project, 40)) == 1
    weigh(site, job, evidence=9)
    assert len(label(site, project, 1)) == 2


def test_it_stays_away_from_a_model_without_errors_and_a_pool_without_enough_unlabeled_images(site, project):
    assert label(site, project, 40, truly=True) == []
    assert "nearly every label right" in project.get("training")["why_none"]
    project.label_truly(project.images()[-170:])
    training = project.get("training")
    assert training["next_at_labels"] is None and "too few images" in training["why_none"]


def test_one_switch_pauses_it_and_lets_it_go_on(site, project):
    ok(site.admin.patch(project.path, json={"auto_train": False}))
    assert label(site, project, 40) == []
    ok(site.admin.patch(project.path, json={"auto_train": True}))
    [job] = label(site, project, 1)
    for enabled, state in ((False, "cancelled"), (True, "queued")):
        ok(site.admin.patch(project.path, json={"auto_train": enabled}))
        assert site.job(job["id"])["state"] == state


def test_it_makes_way_for_a_person_s_job_and_then_goes_on(site, project, monkeypatch):
    [automatic], steps, run = label(site, project, 40), [], Pipeline.run

    def one_step(pipeline, _seconds):
        steps.append(pipeline.steps)
        if steps == [0]:
            ok(site.admin.post(f"{project.path}/train", json={"method": "head"}))
        run(pipeline, 1e-9)

    monkeypatch.setattr(Pipeline, "run", one_step)
    site.runner.run_job(automatic["id"])
    assert site.job(automatic["id"])["state"] == "queued"
    site.work()
    assert {job.state for job in site.rows(Job, kind="train")} == {"done"} and steps.count(0) == 1
