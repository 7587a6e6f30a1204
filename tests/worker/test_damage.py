"""Damaged files of arrays, in a project that keeps running with nobody to help it."""

import numpy as np
import pytest

from fewlabels_core.maintenance.rechecking import recheck
from fewlabels_core.projects.damage import report_damage
from fewlabels_core.storage import original_key
from fewlabels_core.storage.integrity import is_stored_intact
from fewlabels_core.tables import EmbeddingShard, Job, ModelVersion, Project
from fewlabels_worker.embedding.encoders import Encoders
from fewlabels_worker.embedding.originals import readers_of
from fewlabels_worker.embedding.shards import embedded_numbers
from fewlabels_worker.embedding.snapshots import Pools, load_pool
from fewlabels_worker.models.versions import read_model
from tests.damaging import HARMS, harm, keys_of
from tests.installation import ok, on, refused
from tests.pictures import colour_of, pool
from tests.worker.test_big_photos import cornered
from tests.worker.test_certificates import audit, checks, sample_of, sources, start, state_of
from tests.worker.test_reuse import warm_started

pytestmark = pytest.mark.slow

NEW = pool(3, start=900)


def predictions(site, project, number):
    """Of one version, by image number."""
    [version] = site.rows(ModelVersion, project_id=project.id, number=number)
    held = load_pool(site.backend, version.snapshot_id, "cpu")
    model = read_model(site.backend.blobs, version)
    return model.predict_rows(held.space, np.argsort(held.numbers))


def goes_on(site, project, start=100, lost=0):
    """It takes new images and labels, ranks and predicts, and no job has failed."""
    added = project.upload(pool(3, start))
    project.label_truly(added[:1])
    site.work()
    status, [row] = project.get("status"), site.rows(Project, id=project.id)
    assert (status["model_stale"], status["notice"], len(status["damage"])) == (False, None, lost)
    numbers = embedded_numbers(site.backend, project.id, row.model.encoder_version).tolist()
    assert sorted(numbers) == sorted(image.number for image in project.images() if image.embedded)
    assert len(numbers) == row.model.embedded_count == row.pool.embeddable_count
    queue = project.get("queue")["items"]
    assert queue and all(item["suggestion"]["name"] == colour_of(item["name"]) for item in queue)
    assert site.rows(Job, state="failed") == []


def predicts(site, project):
    """The request waits while its job does."""
    ok(project.admin.post(f"{project.path}/export/predictions", json={}), 202)
    site.work()
    labels = [each["label"] for each in ok(project.predict(NEW))["predictions"]]
    assert labels == [colour_of(name) for name, _ in NEW]


@pytest.fixture
def grown(site, project):
    """With three shards and three snapshots."""
    for first in (30, 36):
        project.upload(pool(6, first))
        site.work()
    return project


@pytest.mark.parametrize("part", ["embeddings/", "/graph.", "/features-", "models/"])
def test_each_kind_heals_from_each_harm_and_its_model_stays_the_same(site, project, part):
    for turn, how in enumerate(HARMS):
        number = project.get("status")["model_version"]
        before, key = predictions(site, project, number), keys_of(project, part)[-1]
        harm(site, key, how)
        predicts(site, project)
        goes_on(site, project, 100 + 3 * turn)
        np.testing.assert_allclose(predictions(site, project, number), before, atol=0.01)
        assert key in next(job.result for job in site.rows(Job, kind="repair")[::-1])["repaired"]


@on("sqlite", "postgres+s3")
@pytest.mark.parametrize(
    "parts", [("embeddings/", "/features-"), ("/graph.", "/features-"), ("projects/",)], ids="+".join
)
def test_files_that_are_made_from_each_other_heal_together(site, grown, parts):
    number = grown.get("status")["model_version"]
    before = predictions(site, grown, number)
    for key in (key for part in parts for key in keys_of(grown, part)):
        harm(site, key, "cut")
    site.runner.resources.kept(Pools)._pools.clear()  # its copy from S3 is whole
    predicts(site, grown)
    after = predictions(site, grown, number)
    assert (after.argmax(1) == before.argmax(1)).all()
    if "/graph." not in parts and "projects/" not in parts:  # the basis is left
        np.testing.assert_allclose(after, before, atol=0.01)
    goes_on(site, grown)
    assert all(is_stored_intact(site.backend.blobs, key) for key in keys_of(grown, ""))


def test_only_the_damaged_shard_s_images_are_embedded_again(site, grown, monkeypatch):
    read = []
    monkeypatch.setattr(
        "fewlabels_worker.embedding.originals.readers_of",
        lambda *given: read.extend(given[1]) or readers_of(*given),
    )
    harm(site, keys_of(grown, "embeddings/")[1])
    goes_on(site, grown)
    assert sorted(image.number for image in read) == [*range(30, 36), 42, 43, 44]


@pytest.mark.parametrize("gone", [range(31, 33), range(30, 36), range(30)], ids=["some", "all", "the first"])
def test_a_shard_heals_without_the_images_whose_files_are_lost_too(site, grown, gone):
    images = sorted(grown.images(), key=lambda image: image.number)
    grown.label_truly(images[36:39])
    for number in gone:
        harm(site, original_key(images[number].sha256))
    harm(site, keys_of(grown, "embeddings/")[0 if 0 in gone else 1])
    goes_on(site, grown)
    assert grown.get("status")["missing_files"] == len(gone)
    grown.upload(pool(42))
    goes_on(site, grown, 200)
    assert grown.get("status")["embedded"] == 48


def test_a_project_that_loses_all_its_files_begins_again_from_an_upload(site):
    project = site.project(images=6)
    project.label_truly(project.images())
    site.work()
    for key in (*keys_of(project, ""), *(original_key(image.sha256) for image in project.images())):
        harm(site, key)
    ok(project.answer((project.images()[0].id, "skip")))
    site.work()
    assert project.get("status")["missing_files"] == 6 and project.settled("grid")
    project.upload(pool(30))
    goes_on(site, project)


def test_an_old_version_is_fitted_on_the_labels_and_classes_that_it_had(site, project):
    number = project.train(method="label-propagation", promote="never")["result"]["model_version"]
    before, images = predictions(site, project, number), sorted(project.images(), key=lambda i: i.number)
    ok(project.answer((images[0].id, "blue"), (images[1].id, "retract"), (images[20].id, "none")))
    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [images[3].id]}))
    ok(site.admin.post(f"/classes/{project.classes['green']}/merge", json={"into": project.classes["red"]}))
    site.work()
    harm(site, key := site.rows(ModelVersion, number=number)[0].weights_key)
    report_damage(site.backend, key)
    site.work()
    np.testing.assert_allclose(predictions(site, project, number), before, atol=1e-4)


def test_a_lost_network_is_named_the_project_goes_on_and_can_return_to_it(site, project):
    project.train(method="finetune", steps=6, promote="always")
    [key] = keys_of(project, "networks/")
    good = harm(site, key)
    site.runner.resources.kept(Encoders)._trained.cache_clear()
    project.upload(pool(3, 50))
    site.work()
    goes_on(site, project, lost=1)
    assert "trained network" in project.get("status")["damage"][0]
    assert ok(site.admin.get(project.path))["method"] == "head"
    back = ok(site.admin.post(f"{project.path}/rollback"))
    site.work()
    assert "--from-backup" in site.job(back["id"])["error"]

    site.backend.blobs.put_many({key: good})
    recheck(site.backend)
    ok(site.admin.post(f"/jobs/{back['id']}/retry"))
    site.work()
    assert ok(site.admin.get(project.path))["method"] == "finetune" and project.get("status")["damage"] == []


def test_analyses_are_made_again(site, project):
    before = project.settled("grid"), project.settled("images?set=outliers")
    for key in keys_of(project, "digests/"):
        harm(site, key)
    assert project.get("grid")["stale"]
    assert (project.settled("grid"), project.settled("images?set=outliers")) == before
    assert project.get("status")["damage"] == []


def test_a_warm_start_s_guesses_come_back_and_its_lost_model_stops_nothing(site, project):
    follower = warm_started(site, project)
    follower.upload(pool(12, 500))
    site.work()
    harm(site, keys_of(follower, "digests/inherit")[-1])
    goes_on(site, follower)
    harm(site, keys_of(follower, "inherited/")[0])
    follower.label_truly(follower.upload(pool(3, 600)))
    site.work()
    status = follower.get("status")
    assert not status["model_stale"] and "warm-start model" in status["damage"][0]


@pytest.mark.parametrize("is_the_same", [True, False])
def test_usual_tiles_come_back_or_else_the_pool_is_embedded_on_new_ones(site, is_the_same):
    project = site.project(framing={"tiles": 2, "input_size": 56})
    added = project.upload(cornered(9))
    project.label_truly(added[:3])
    site.work()
    if not is_the_same:
        ok(
            site.admin.post(
                f"{project.path}/images/remove", json={"image_ids": [i["id"] for i in added[3:7]]}
            )
        )
    project.upload(cornered(2, 20))
    harm(site, key := site.rows(Project)[0].model.framing["backdrop"])
    site.work()
    status = project.get("status")
    assert (status["embedded"], status["model_stale"], status["damage"]) == (status["images"], False, [])
    assert (site.rows(Project)[0].model.framing["backdrop"] == key) == is_the_same
    assert len({shard.encoder_version for shard in site.rows(EmbeddingShard)}) == 2 - is_the_same


def test_a_certificate_s_files(site):
    project = site.project(images=400, auto_train=False)
    project.label_truly(project.images()[-30:])
    site.work()

    restarted = start(project)
    project.label_truly(checks(project, 5))
    harm(site, keys_of(project, "/cover-")[0])
    site.work()
    status = project.get("status")
    assert not status["model_stale"] and status["damage"] == []
    done, export = audit(project, restarted), f"{project.path}/export?format=csv"
    assert (done["state"], done["try_number"], len(done["sweeps"])) == ("certified", 2, 1)

    before = project.export()
    harm(site, keys_of(project, "/granted-")[-1])
    assert "making it again" in refused(site.admin.get(export), 503)
    site.work()
    assert project.export() == before and sources(project)["model"] > 150

    # Without its ledger it holds only as a whole.
    harm(site, keys_of(project, "/cover-")[-1])
    check = sample_of(project, done)[0]["image_id"]
    project.label_truly(project.images()[-1:])
    site.work()
    assert project.export() == before and project.get("status")["damage"] == []
    ok(project.answer((check, "retract")))
    ok(site.admin.post(f"{project.path}/queue/release"))
    site.work()
    assert state_of(project, done)["state"] == "suspended" and "model" not in sources(project)
    [again] = project.lease(1)
    assert (again["id"], again["blind"]) == (check, True)
    project.label_truly([again])
    site.work()
    assert project.export() == before and project.get("status")["remaining"] == 0

    harm(site, keys_of(project, "/granted-")[-1])
    project.label_truly(project.images()[-1:])
    site.work()
    assert not project.get("status")["model_stale"] and state_of(project, done)["state"] == "certified"
    assert "Revoke the certificate" in refused(site.admin.get(export), 409)
    assert "model" not in sources(project, machine_labels=False) and project.settled("images")["items"]
