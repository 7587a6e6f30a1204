"""A network beside the encoder gives the same answers wherever the model goes."""

import io

import numpy as np
import pytest
import torch
from PIL import Image

from fewlabels.local.exported import ExportedClassifier
from fewlabels_core.training.gains import network_share
from fewlabels_ml.export import load_standalone
from tests.installation import ProjectUnderTest, ok
from tests.pictures import colour_of, pool
from tests.worker.test_model_export import blends, export

pytestmark = pytest.mark.slow


def chances(predictions):
    return np.array([list(prediction["probabilities"].values()) for prediction in predictions])


@pytest.mark.parametrize("method", ["fixmatch", "m1"], ids=["pixels", "adapter"])
def test_through_promotion_export_warm_start_and_rollback(site, method, tmp_path):
    # Enough labels for the network to earn a share, or an export would leave it out.
    project = site.project(auto_train=False)
    project.label_truly(project.upload(pool(90))[:36])
    site.work()

    def served():
        return chances(ok(project.predict(blends()))["predictions"])

    before = served()
    number = project.train(method=method, steps=3, batch_size=4, promote="never")["result"]["model_version"]
    ok(site.admin.post(f"{project.path}/models/{number}/promote"), 202)
    site.work()
    joined = served()
    assert 0 < network_share(project.get(f"models/{number}")["head"]) < 1
    assert np.abs(joined - before).max() > 1e-3

    export(site, project, tmp_path)
    assert np.allclose(chances(ExportedClassifier(tmp_path)(blends(), pytest.fail)), joined, atol=0.02)
    module, _ = load_standalone(tmp_path / "model.safetensors")
    for (_, data), expected in zip(blends(), joined, strict=True):
        pixels = torch.tensor(np.asarray(Image.open(io.BytesIO(data)).convert("RGB")))
        assert np.allclose(module(pixels[None])[0].detach(), expected, atol=0.02)

    body = {"name": "follower", "start_from_project": project.id}
    follower = ProjectUnderTest(site, ok(site.admin.post("/projects", json=body), 201))
    site.work()
    follower.upload(pool(9, start=500))
    site.work()
    queue = follower.get("queue")["items"]
    assert len(queue) == 9 and all(item["suggestion"]["name"] == colour_of(item["name"]) for item in queue)

    ok(site.admin.post(f"{project.path}/rollback"), 202)
    site.work()
    assert np.allclose(served(), before, atol=1e-4)


def test_review_covers_the_images_that_came_after_the_network(project):
    project.train(method="finetune", steps=2, batch_size=4, promote="always")
    *later, wrong = project.upload(pool(7, start=30))
    project.label_truly(later)
    ok(project.answer((wrong["id"], "blue")))
    assert colour_of(wrong["name"]) == "red"
    assert [item["id"] for item in project.settled("review")["items"]] == [wrong["id"]]
