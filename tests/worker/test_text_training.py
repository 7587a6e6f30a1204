"""Train jobs in a project of texts."""

import pytest
import torch

from fewlabels_core.jobs import workers
from fewlabels_core.maintenance.sweep import sweep
from fewlabels_core.tables import Job, Project, TrainedNetwork
from fewlabels_core.training.exposure import learned_by, seen_by
from fewlabels_core.training.methods import DEFAULT_METHODS, TEXT_METHODS
from fewlabels_ml.training.pipeline import Pipeline
from fewlabels_ml.training.text.passages import unpacked
from fewlabels_worker.embedding.networks import read_network
from fewlabels_worker.training import slow_loop
from fewlabels_worker.training import teachers as teaching
from tests.installation import ok, refused
from tests.ml.training.toys import weights_of
from tests.text_projects import teach, text_project
from tests.texts import TOPICS, sample_texts, tiny_text_model
from tests.translators import tiny_translator
from tests.worker.test_slow_training import at_step

__all__ = ["at_step"]
pytestmark = pytest.mark.slow

QUICK = {"method": "uda", "steps": 6, "batch_size": 4, "promote": "never"}
NEW = sample_texts(3, seed=9)


@pytest.fixture
def project(site):
    project = text_project(site, 30)
    teach(project, 9)
    return project


@pytest.fixture
def given(monkeypatch):
    """The examples of each run."""
    given = []
    monkeypatch.setattr(slow_loop, "Pipeline", lambda *parts: given.append(parts[1]) or Pipeline(*parts))
    return given


def labels_for_new_texts(project):
    answer = project.awaiting("POST", "texts/predict", json={"texts": [{"text": text} for text, _ in NEW]})
    return [each["label"] for each in ok(answer)["predictions"]]


def test_every_listed_method_is_put_in_use_and_rolled_back(site, project, tmp_path):
    site.settings.multilingual_encoder = str(tiny_text_model(tmp_path, width=32, seed=1))
    teach(earlier := text_project(site, 12), 12)
    project.add_texts([text for text, _ in sample_texts(6, seed=5)], domain="new")
    first, listed = project.get("status")["model_version"], ok(site.admin.get("/methods?media=text"))["items"]
    assert [each["name"] for each in listed] == list(TEXT_METHODS) and "image" not in str(listed)
    for method in listed:
        offered = {"steps": 4, "batch_size": 4, "from_projects": [earlier.id]}
        options = {name: value for name, value in offered.items() if name in method["options"]}
        job = project.train(method=method["name"], promote="always", **options)
        assert job["state"] == "done", (method["name"], job["error"])
        assert ok(site.admin.get(project.path))["method"] == method["name"]
        assert labels_for_new_texts(project) == list(TOPICS), method["name"]
    ok(site.admin.post(f"{project.path}/models/{first}/promote"), 202)
    site.work()
    assert ok(site.admin.get(project.path))["method"] == "head"
    assert labels_for_new_texts(project) == list(TOPICS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"method": "fixmatch"},
            "fixmatch cannot learn from texts. Choose from head, label-propagation",
        ),
        ({"method": "uda", "cutout": True}, "cutout: uda has no such option"),
        ({"method": "finetune", "image_size": 64}, "image_size: finetune has no such option"),
        ({"method": "setfit", "backbone": "tfidf"}, "Choose from sentence, multilingual, google-bert"),
    ],
)
def test_what_is_for_images_is_refused(site, options, cause):
    assert cause in refused(site.admin.post(f"{text_project(site).path}/train", json=options), 422)


def test_the_media_do_not_mix(site):
    texts, images = text_project(site), site.project()
    assert "holds texts" in refused(site.admin.get(f"{texts.path}/augmentation-preview"), 409)
    for body, cause in (
        ({"method": "setfit"}, "cannot learn from images"),
        ({"method": "uda", "back_translation": True}, "no such option"),
        ({"method": "maml", "from_projects": [texts.id]}, "holds texts, not images"),
    ):
        assert cause in refused(site.admin.post(f"{images.path}/train", json=body), 422)
    assert "setfit" not in [each["name"] for each in ok(site.admin.get("/methods"))["items"]]
    assert "Label some texts" in texts.train(**QUICK)["error"]


def test_the_reserve_is_never_read_and_a_taught_network_is_weighed_on_held_back_labels(
    site, given, monkeypatch
):
    project, texts = text_project(site, 240, auto_train=False), [text for text, _ in sample_texts(240)]
    teach(project, 45)
    outside = {image.number for image in project.images() if image.random_key >= 0.1}
    labeled = {number for number in outside if number < 45}
    held = {image.number for image in project.images() if image.number < 45 and image.random_key >= 0.775}
    assert 0 < len(held) < len(labeled) < 45
    teachers, fit = [], teaching.fit
    monkeypatch.setattr(teaching, "fit", lambda *parts: teachers.append(parts[1]) or fit(*parts))
    for method, read, learned in (
        ("setfit", outside - held, labeled - held),
        ("finetune", outside, labeled),
        ("masked-language", outside, set()),
    ):
        job = project.train(**QUICK | {"method": method})
        assert sorted(unpacked(given.pop().texts)) == sorted(texts[number] for number in read)
        with site.backend.read() as session:
            row = session.get_one(Project, project.id)
            assert set(seen_by(session, row, job["id"])) == outside
            assert set(learned_by(session, row, job["id"])) == learned
        assert project.get("training")["gains"][0]["tested"] == len(labeled - learned)
    assert [len(labels.rows) for labels in teachers] == [len(labeled - held)]


def test_a_job_reports_its_losses_and_resumes_with_the_same_examples(site, project, at_step):
    def die():
        seen.append(site.job(job["id"]))
        raise SystemExit

    site.settings.checkpoint_seconds, seen = 1e-9, []
    unbroken = project.train(**QUICK)
    job = ok(site.admin.post(f"{project.path}/train", json=QUICK))
    at_step[4] = die
    with pytest.raises(SystemExit):
        site.work()
    assert set(seen[0]["result"]["losses"][-1]) == {"progress", "labeled", "unlabeled"}
    project.add_texts(["A goal in the rain."])
    with site.backend.write() as session:
        workers.bury(session, "test-worker")
    at_step[0] = lambda: pytest.fail("it started afresh")
    site.work()
    assert torch.equal(*(weights_of(read_network(site.backend, made["id"])) for made in (job, unbroken)))


def test_a_run_ends_with_its_time_or_once_it_knows_its_examples(site, project):
    timed, ample = (project.train(method="finetune", minutes=minutes) for minutes in (1e-6, 60))
    steps = [site.rows(TrainedNetwork, id=job["id"])[0].recipe["steps"] for job in (timed, ample)]
    assert steps == [1, 50]


def test_the_backbone_is_the_project_s_own_or_any_that_is_offered(site, tmp_path):
    site.settings.multilingual_encoder = str(tiny_text_model(tmp_path / "many", width=32, seed=1))
    site.settings.language_models = [str(tiny_text_model(tmp_path / "other", width=96)), "/no/such"]
    project = text_project(site, 30, encoders=["multilingual"])
    pretrained = project.train(**QUICK | {"method": "masked-language"})
    teach(project, 9)
    number = pretrained["result"]["model_version"]
    tuned = project.train(**QUICK, start_from=number, learning_rate=1e-12)
    torch.testing.assert_close(
        *(weights_of(read_network(site.backend, j["id"])) for j in (pretrained, tuned))
    )
    frozen = project.train(method="head", backbone="other", promote="always")
    assert [read_network(site.backend, job["id"]).width for job in (tuned, frozen)] == [32, 96]
    recipe = project.get(f"models/{tuned['result']['model_version']}")["network"]
    assert (recipe["backbone"], recipe["backbone_model"]) == ("multilingual", "many")
    assert "image_size" not in recipe and labels_for_new_texts(project) == list(TOPICS)
    assert "FEWLABELS_LANGUAGE_MODELS" in project.train(**QUICK, backbone="such")["error"]


def test_back_translation_uses_the_two_models_of_the_setting(site, project, given, tmp_path):
    site.settings.translation_models = [str(tmp_path)] * 2
    assert "FEWLABELS_TRANSLATION_MODELS" in project.train(**QUICK, back_translation=True)["error"]
    site.settings.translation_models = [str(tiny_translator(tmp_path / "model"))] * 2
    assert project.train(**QUICK | {"steps": 2}, back_translation=True)["state"] == "done"
    paraphrases = unpacked(given[0].paraphrases)
    assert list(map(bool, paraphrases)) == [False] * (len(given[0]) - 8) + [True] * 8


def test_several_labels_take_the_methods_that_suit_them(site):
    project = text_project(site, 30, task="multi-label")
    names = list(TOPICS)
    labels = [
        {"image_id": image.id, "class_ids": [project.classes[names[image.number % 3]]]}
        for image in project.images()
        if image.number < 12
    ]
    ok(site.admin.post(f"{project.path}/labels", json={"labels": labels}))
    for method in ("uda", "setfit"):
        assert project.train(**QUICK | {"method": method, "promote": "always"})["result"]["promoted"]
    assert labels_for_new_texts(project) == names
    assert "one class a text" in refused(
        site.admin.post(f"{project.path}/train", json={"method": "gan"}), 422
    )


def test_training_by_itself_takes_a_method_for_texts_and_downloads_nothing_unasked(site):
    project = text_project(site, 330, auto_train_minutes=0.002, audit_share=0)
    site.work()
    ok(project.answer(*[(image.id, list(TOPICS)[at % 3]) for at, image in enumerate(project.images()[-40:])]))
    site.work()
    sweep(site.backend)
    site.work()
    [job] = site.rows(Job, kind="train")
    assert (job.params["method"], job.state) == (DEFAULT_METHODS["text"], "done")
    assert project.get("training")["default_method"] == job.params["method"]
    offline = text_project(site, encoders=["tfidf"])
    assert "no pretrained encoder" in offline.get("training")["why_none"]
