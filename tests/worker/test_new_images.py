"""The accuracy that an export reports for new images."""

from dataclasses import replace

import numpy as np
import pytest

from fewlabels_ml.ranking import Labels, fit_model
from fewlabels_ml.space.space import build_space
from fewlabels_worker.models.new_images import accuracy_on_new_images
from tests.audits import audit_sample

pytestmark = pytest.mark.slow


def test_near_copies_raise_the_pools_figure_and_not_that_for_new_images():
    """The classes are arbitrary, so only a labeled copy can give one away."""
    random, scene_of = np.random.default_rng(0), np.arange(100).repeat(5)
    scenes = random.normal(size=(100, 2, 64))
    embeddings = (scenes[scene_of] + random.normal(0, 0.05, (500, 2, 64))).astype(np.float16)
    classes, space = random.integers(0, 4, 100)[scene_of], build_space(embeddings)
    taught, checked = np.arange(0, 500, 5), np.concatenate([np.arange(1, 300, 5), [2]])
    labels = Labels(taught, classes[taught], 4)
    model = fit_model(space, labels)
    sample = audit_sample(checked, classes, random.random(len(checked)))

    def on_new(labels):
        return accuracy_on_new_images(model, space, embeddings, sample, labels, taught[:0])

    assert sample.accuracy(sample.said_by(model, space))["estimate"] > 0.9
    found = on_new(labels)
    assert found["low"] < 0.25 < found["high"] < 0.5
    assert (found["audited"], found["near_copies"], found["groups"]) == (61, 61, 60)
    assert on_new(replace(labels, memorized=taught[:50]))["audited"] == 10
    assert on_new(replace(labels, memorized=taught)) is None


def test_a_class_whose_images_all_look_alike_is_not_counted_as_wrong():
    random, classes = np.random.default_rng(0), np.arange(120) % 6
    embeddings = (random.normal(size=(6, 2, 8))[classes] + random.normal(0, 0.001, (120, 2, 8))).astype(
        np.float16
    )
    space, taught, checked = build_space(embeddings), np.arange(30), np.arange(30, 42)
    labels = Labels(taught, classes[taught], 6)
    sample = audit_sample(checked, classes, random.random(12))
    model = fit_model(space, labels)
    assert accuracy_on_new_images(model, space, embeddings, sample, labels, taught[:0]) is None
