"""The class names teach a class that has no label, in a project as in a simulation, unless they mislead."""

import csv

import numpy as np
import pytest

from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.heads.name_guesses import with_name_guesses
from fewlabels_ml.ranking import fit_model
from fewlabels_worker.simulation.datasets import load_pool
from fewlabels_worker.simulation.playing import Simulation
from tests.installation import ok
from tests.text_projects import add_texts, text_project
from tests.texts import sample_texts

TRUTH = np.arange(100) % 10
SAMPLE = sample_texts(90)
# TF-IDF knows these words, and nothing of the others.
TELLING = {"cooking": "oven soup bake", "football": "goal match team", "weather": "rain storm wind"}
MISLEADING = TELLING | {"cooking": TELLING["football"], "football": TELLING["cooking"]}
TAUGHT = [text for text, topic in SAMPLE if topic != "weather"][:5]


@pytest.mark.parametrize(
    ("rows", "wrong", "is_used"),
    [
        (range(5), 0, True),
        (range(4), 0, False),
        ([*range(9), *range(10, 19)], 4, True),
        ([*range(9), *range(10, 19)], 5, False),
        (range(10), 0, False),
        ([*range(9), *range(10, 19), 20, 21], 0, False),
    ],
)
def test_they_are_used_while_labels_are_few_and_bear_them_out(rows, wrong, is_used):
    rows, guesses = np.array(rows), TRUTH.copy()
    guesses[:wrong] = 9
    assert (with_name_guesses(Labels(rows, TRUTH[rows], 10), guesses).warm_start is guesses) == is_used


def test_near_copies_count_once_and_another_warm_start_goes_first():
    rows, earlier = np.arange(0, 80, 10), np.zeros(100, np.int64)
    assert with_name_guesses(Labels(rows, TRUTH[rows], 10, groups=rows * 0), TRUTH).warm_start is None
    assert with_name_guesses(Labels(rows, TRUTH[rows], 10, warm_start=earlier), TRUTH).warm_start is earlier


@pytest.mark.parametrize("names", [TELLING, MISLEADING], ids=["telling", "misleading"])
def test_in_a_project(site, names):
    project = text_project(site, classes=tuple(names.values()), encoders=["tfidf"])
    ids = add_texts(project, {str(at): text for at, (text, _) in enumerate(SAMPLE)})
    site.work()
    ok(
        project.answer(
            *[(ids[str(at)], names[topic]) for at, (text, topic) in enumerate(SAMPLE) if text in TAUGHT]
        )
    )
    site.work()
    asked = {"texts": [{"text": "Snow, frost and fog, then thunder and a breeze."}]}
    [told] = ok(project.awaiting("POST", "texts/predict", json=asked))["predictions"]
    assert (told["probabilities"][names["weather"]] > 0.5) == (names is TELLING)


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
