"""The exported model of a text project gives the service's answers."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from safetensors import safe_open

from fewlabels_core.exports.onnx_model import OnnxClassifier
from fewlabels_core.settings import Settings
from fewlabels_ml.export import load_standalone
from fewlabels_ml.heads import ensemble
from fewlabels_worker.exports import standalone
from tests.installation import ok
from tests.requirements import require_text_model
from tests.text_projects import teach, text_project, topic_of
from tests.texts import TOPICS, WINDOW, sample_texts
from tests.worker.test_model_export import export

pytestmark = pytest.mark.slow

# Between two classes, so that the probabilities are worth comparing; and around the ends of a window.
MIXED = [
    "A goal in the rain",
    "Soup, SNOW\nand a stadium!",
    "هل ستمطر غدًا؟ 🙂",
    "\N{REPLACEMENT CHARACTER}",
    *(" ".join((["oven"] * 30 + ["storm"] * 500)[:count]) for count in (WINDOW - 2, WINDOW - 1, 530)),
]
ALONE = "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'transformers', 'fewlabels_ml']))"


def served(project, texts):
    answer = project.awaiting("POST", "texts/predict", json={"texts": [{"text": text} for text in texts]})
    return ok(answer)["predictions"]


def assert_same_answers(project, folder, texts=MIXED, tolerance=0.005):
    onnx, (module, classes) = (
        OnnxClassifier(folder / "model.onnx"),
        load_standalone(folder / "model.safetensors"),
    )
    chances, outcomes = zip(*(onnx.judge(text.encode()) for text in texts), strict=True)
    assert np.allclose(module(texts), chances, atol=1e-4) and classes == onnx.classes
    told = onnx.readout.told(np.array(chances), np.array(outcomes, np.int8))
    for own, theirs in zip(told, served(project, texts), strict=True):
        assert own.probabilities == pytest.approx(theirs["probabilities"], abs=tolerance)
    assert 0.05 < np.array(chances).max(1).min() < 0.9
    return module


def card_example(folder, text):
    example = re.search(r"```python(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    program = ALONE + example.replace("Put your own text here.", text)
    return subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)


def test_a_trained_network_and_a_pool_encoder_stand_alone(site, tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "_LEAST_SHARE", 0)  # or the random networks are left out
    project = text_project(site, 45, encoders=["sentence", "tfidf"])
    teach(project, 15)
    ok(site.admin.patch(f"/classes/{project.classes['weather']}", json={"name": "an image"}))
    project.train(method="masked-language", steps=4, batch_size=4, promote="always")
    export(site, project, tmp_path)
    assert assert_same_answers(project, tmp_path).encoders.keys() == {"main", "second", "trained"}
    assert card_example(tmp_path, "Bake the dough in the oven.").startswith("cooking")

    card = (tmp_path / "README.md").read_text()
    assert re.findall("an image|image|picture|pixel", card, re.IGNORECASE) == ["an image"]
    assert "tfidf, fitted on the pool" in card and "lists the pool's words" in card
    assert f"trained further, in windows of {WINDOW} tokens" in card
    with safe_open(tmp_path / "model.safetensors", "pt") as file:
        assert file.metadata()["fewlabels_format"] == "4"
    for name in ("model.onnx", "model.safetensors", "README.md"):
        content = (tmp_path / name).read_bytes()
        assert site.settings.sentence_encoder.encode() not in content and sys.prefix.encode() not in content
        assert sample_texts(1)[0][0].encode() not in content


def test_several_labels_on_encoders_that_need_no_download(site, tmp_path):
    project = text_project(site, 45, encoders=["lsa", "elmo"], task="multi-label")
    labels = [
        {"image_id": image.id, "class_ids": [project.classes[list(TOPICS)[image.number % 3]]]}
        for image in project.images()[:24]
    ]
    ok(site.admin.post(f"{project.path}/labels", json={"labels": labels}))
    site.work()
    export(site, project, tmp_path)
    assert assert_same_answers(project, tmp_path).encoders.keys() == {"main", "second"}
    assert card_example(tmp_path, "Rain, wind and thunder in the forecast.").startswith("['weather']")


def test_the_real_encoder_with_an_adapter_and_a_tree(site, tmp_path, monkeypatch):
    real = Settings()
    require_text_model(real.sentence_encoder)
    site.settings.sentence_encoder, site.settings.cache_dir = real.sentence_encoder, real.cache_dir
    project = text_project(site, 90, classes=["outdoors", *TOPICS])
    for name in ("football", "weather"):
        ok(
            site.admin.patch(
                f"/classes/{project.classes[name]}", json={"parent_id": project.classes["outdoors"]}
            )
        )
    teach(project, 9)
    ok(project.answer(*[(item["id"], topic_of(item)) for item in project.spot_checks(5)]))
    project.train(method="m1", steps=20, promote="always")
    accuracy = export(site, project, tmp_path)["accuracy"]
    assert accuracy["exported"] == accuracy["service"] and accuracy["service"]["estimate"] > 0.7
    assert "random texts whose labels" in (tmp_path / "README.md").read_text()
    # The service may run the encoder in 8 bits.
    assert assert_same_answers(project, tmp_path, tolerance=0.06).adapters.keys() == {"trained"}
    assert card_example(tmp_path, "The forward headed the ball into the net.").startswith("football")
    with safe_open(tmp_path / "model.safetensors", "pt") as file:
        assert json.loads(file.metadata()["parents"]) == [-1, -1, 0, 0]

    monkeypatch.setattr(standalone, "MOST_BYTES", 2**20)
    job = ok(site.admin.post(f"{project.path}/models/{project.get('status')['model_version']}/export"), 202)
    site.work()
    assert "Choose fewer or smaller encoders" in site.job(job["id"])["error"]
