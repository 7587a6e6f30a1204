"""A trained network joins the model with the weight that it earns."""

import numpy as np
import pytest

from fewlabels_core.projects.encoders import network_in
from fewlabels_core.tables import Project, TrainedNetwork
from fewlabels_core.training.exposure import LEARNED, learned_by
from fewlabels_worker import embedding
from fewlabels_worker.training import images
from tests.installation import ProjectUnderTest, ok
from tests.pictures import pool

pytestmark = pytest.mark.slow

QUICK = {"method": "fixmatch", "steps": 2, "batch_size": 4, "image_size": 32}
TUNED = QUICK | {"method": "finetune"}


@pytest.fixture
def blur(monkeypatch):
    """Drowns the embeddings of the "encoder" or of a "network" in noise."""
    embed, blurred, random = embedding.embed_files, {}, np.random.default_rng(0)

    def noisy(encoder, *given):
        vectors = embed(encoder, *given)
        strength = blurred.get("network" if network_in(encoder.version) else "encoder", 0)
        noise = strength * vectors.astype(float).std(0) * random.normal(size=vectors.shape)
        return (vectors + noise).astype(np.float16)

    monkeypatch.setattr(embedding, "embed_files", noisy)
    return blurred.update


def labeled(site, count=45):
    project = site.project(images=240, audit_share=0, auto_train=False)
    project.label_truly(project.spot_checks(6) + project.images()[-count:])
    site.work()
    return project


def label_more(site, project, count):
    project.label_truly([image for image in project.images() if image.state == "open"][-count:])
    site.work()


def learned(site, project, network_id=None):
    with site.backend.read() as session:
        row = session.get_one(Project, project.id)
        return set(learned_by(session, row, network_id or row.model.network_id).tolist())


def test_a_taught_network_sees_no_labeled_image_and_is_weighed_at_once(site, blur, monkeypatch):
    blur(encoder=12)
    project, read, decode = labeled(site), [], images.decode
    monkeypatch.setattr(images, "decode", lambda *a, **k: read.extend(a[1]) or decode(*a, **k))
    result = project.train(**QUICK)["result"]
    assert set(read) == {i.number for i in project.images() if i.random_key >= 0.1 and i.state == "open"}
    assert (result["promoted"], result["comparison"]) == (True, None)
    [gain] = project.get("training")["gains"]
    assert (gain["in_use"], gain["earned"], gain["tested"]) == (True, True, 45)
    assert gain["errors_with"] < gain["errors_without"] and gain["share"] > 0.5
    checks = gain["spot_checks"]
    assert checks["correct_before"] <= checks["correct_after"] == checks["audited"] > 0
    assert f"{gain['share']:.0%}" in gain["summary"] and f"{gain['share']:.0%}" in result["reason"]
    recipe = project.get(f"models/{result['model_version']}")["network"]
    assert not {"seen", "learned", "gain"} & recipe.keys() and recipe["invariances"] == {"mirror": False}

    blur(network=4)
    assert "in use adds more" in project.train(**QUICK)["result"]["reason"]
    assert "Too few labels can test it" in project.train(**TUNED)["result"]["reason"]
    assert [each["in_use"] for each in project.get("training")["gains"]] == [False, False, True]


def test_a_network_that_adds_nothing_is_not_put_in_use(site, blur):
    blur(network=100)
    project = labeled(site)
    result = project.train(**QUICK)["result"]
    [gain] = project.get("training")["gains"]
    assert not result["promoted"] and "too little" in result["reason"]
    assert (gain["in_use"], gain["earned"], gain["share"]) == (False, False, 0)


def test_one_that_learned_the_labels_earns_its_weight_on_later_ones(site, blur):
    blur(encoder=12)
    project = labeled(site)
    assert project.train(**TUNED)["result"]["promoted"]
    assert learned(site, project) == {image.number for image in project.images()[-45:]}
    [before] = project.get("training")["gains"]
    label_more(site, project, 30)
    [after] = project.get("training")["gains"]
    assert [(gain["tested"], gain["earned"]) for gain in (before, after)] == [(0, None), (30, True)]
    assert before["share"] < 0.3 and after["share"] > 0.5


def test_one_that_earns_nothing_later_is_set_aside_until_an_admin_brings_it_back(site, blur):
    blur(encoder=3, network=100)
    project = labeled(site)
    assert project.train(**TUNED)["result"]["promoted"]
    label_more(site, project, 100)
    [gain] = project.get("training")["gains"]
    assert (gain["in_use"], gain["earned"]) == (False, False) and not project.get("status")["model_stale"]
    ok(site.admin.post(f"{project.path}/rollback"))
    site.work()
    label_more(site, project, 20)
    assert project.get("training")["gains"][0]["in_use"]


def test_a_class_too_rare_to_be_guessed_is_learned_from_its_labels(site):
    project = site.project(auto_train=False)
    files = pool(60)
    rare = project.upload([file for file in files if file[0].startswith("blue")][:2])
    common = project.upload([file for file in files if not file[0].startswith("blue")])
    project.label_truly(rare + common[:6])
    job = project.train(**QUICK, promote="never")
    assert learned(site, project, job["id"]) == {0, 1}


def test_what_it_learned_is_known_of_stored_networks_further_trainings_and_copies(site, project):
    taught = {image.sha256: image.number for image in project.images() if image.state == "answered"}
    first = project.train(**TUNED, promote="always")
    with site.backend.write() as session:
        network = session.get_one(TrainedNetwork, first["id"])
        network.recipe = {name: value for name, value in network.recipe.items() if name != LEARNED}
    label_more(site, project, 3)
    assert learned(site, project) == set(taught.values())
    project.train(
        method="simclr", steps=2, batch_size=4, start_from=first["result"]["model_version"], promote="always"
    )
    assert learned(site, project) == set(taught.values())

    body = {"name": "follower", "start_from_project": project.id}
    follower = ProjectUnderTest(site, ok(site.admin.post("/projects", json=body), 201))
    site.work()
    follower.label_truly(follower.upload(pool(33)[::-1]))
    assert learned(site, follower) == {image.number for image in follower.images() if image.sha256 in taught}
