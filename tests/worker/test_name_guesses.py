"""The class names teach a class that has no label, in a project as in a simulation, unless they mislead."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from fewlabels_core.projects.damage import report_damage
from fewlabels_core.tables import ModelVersion
from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.heads.name_guesses import with_name_guesses
from fewlabels_ml.ranking import fit_model
from fewlabels_ml.space.space import build_space
from fewlabels_worker.simulation.datasets import load_pool
from fewlabels_worker.simulation.playing import Simulation
from tests.damaging import harm
from tests.installation import ok
from tests.ml.pools import clusters
from tests.text_projects import add_texts, text_project
from tests.texts import sample_texts
from tests.worker.test_damage import predictions

TRUTH = np.arange(100) % 10
SAMPLE = sample_texts(90)
# TF-IDF knows these words, and nothing of the others.
TELLING = {"cooking": "oven soup bake", "football": "goal match team", "weather": "rain storm wind"}
MISLEADING = TELLING | {"cooking": TELLING["football"], "football": TELLING["cooking"]}
TAUGHT = [text for text, topic in SAMPLE if topic != "weather"][:5]


@pytest.mark.parametrize(
    ("count", "wrong", "is_used"),
    [(4, 0, True), (2, 0, False), (10, 2, True), (10, 3, False), (40, 21, True), (40, 22, False)],
)
def test_they_are_used_where_the_labels_bear_them_out(count, wrong, is_used):
    rows, guesses = np.arange(count), TRUTH.copy()
    guesses[:wrong] = (guesses[:wrong] + 1) % 10
    labels = with_name_guesses(Labels(rows, TRUTH[rows], 10, name_guesses=guesses))
    assert (labels.warm_start is guesses) == (labels.name_guesses is guesses) == is_used


def test_near_copies_count_once_and_another_warm_start_goes_first():
    rows, earlier = np.arange(0, 80, 10), np.zeros(100, np.int64)
    labels = Labels(rows, TRUTH[rows], 10, name_guesses=TRUTH)
    assert with_name_guesses(replace(labels, groups=rows * 0)).warm_start is None
    both = with_name_guesses(replace(labels, warm_start=earlier))
    assert both.warm_start is earlier and both.name_guesses is None


def accuracy(space, labels, truth):
    return np.mean(fit_model(space, labels).predict_rows(space, np.arange(len(truth))).argmax(1) == truth)


def test_one_label_corrects_a_name_that_found_another_class_s_texts():
    embeddings, truth = clusters(600, classes=12, noise=0.5)
    rows, space = np.unique(truth, return_index=True)[1], build_space(embeddings)
    misled = np.where(truth == 0, 1, truth)
    assert accuracy(space, Labels(rows, truth[rows], 12, warm_start=misled), truth) < 0.95
    assert accuracy(space, Labels(rows, truth[rows], 12, name_guesses=misled), truth) > 0.98


@pytest.mark.parametrize("source", ["name_guesses", "warm_start"])
def test_a_few_labeled_classes_do_not_outvote_those_that_are_only_guessed(source):
    embeddings, truth = clusters(3000, classes=75, noise=0.8, width=48)
    rows, space = np.unique(truth, return_index=True)[1][:10], build_space(embeddings)
    assert accuracy(space, Labels(rows, truth[rows], 75, **{source: truth}), truth) > 0.9


def taught_project(site, names):
    project = text_project(site, classes=tuple(names.values()), encoders=["tfidf"])
    ids = add_texts(project, {str(at): text for at, (text, _) in enumerate(SAMPLE)})
    site.work()
    ok(
        project.answer(
            *[(ids[str(at)], names[topic]) for at, (text, topic) in enumerate(SAMPLE) if text in TAUGHT]
        )
    )
    site.work()
    return project, ids


@pytest.mark.parametrize("names", [TELLING, MISLEADING], ids=["telling", "misleading"])
def test_in_a_project(site, names):
    project, _ = taught_project(site, names)
    asked = {"texts": [{"text": "Snow, frost and fog, then thunder and a breeze."}]}
    [told] = ok(project.awaiting("POST", "texts/predict", json=asked))["predictions"]
    assert (told["probabilities"][names["weather"]] > 0.5) == (names is TELLING)


def test_a_damaged_version_that_they_taught_comes_back_the_same_after_they_have_stopped(site):
    project, ids = taught_project(site, TELLING)
    number = project.train(method="head", promote="never")["result"]["model_version"]
    before = predictions(site, project, number)
    ok(project.answer(*[(ids[str(at)], TELLING[topic]) for at, (_, topic) in enumerate(SAMPLE[:40])]))
    site.work()
    harm(site, key := site.rows(ModelVersion, number=number)[0].weights_key)
    report_damage(site.backend, key)
    site.work()
    np.testing.assert_allclose(predictions(site, project, number), before, atol=1e-4)


@pytest.mark.parametrize("names", [TELLING, MISLEADING], ids=["telling", "misleading"])
def test_in_a_simulation(tmp_path, names):
    with (tmp_path / "pool.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *((text, names[topic]) for text, topic in SAMPLE)])
    simulation = Simulation(dataset := load_pool(tmp_path, None, ["tfidf"]))
    labels, _ = simulation.answers(np.array([dataset.pool.texts.index(text) for text in TAUGHT]))
    predicted = fit_model(simulation.space, labels).predict_rows(simulation.space, np.arange(90)).argmax(1)
    assert np.mean(predicted == dataset.pool.classes) == pytest.approx(
        1 if names is TELLING else 2 / 3, abs=0.06
    )
