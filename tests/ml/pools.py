"""Made-up embeddings with known classes, for tests of the arithmetic."""

import numpy as np
import pytest
import torch

from fewlabels_ml.ranking import Labels, rank_round
from fewlabels_ml.space.space import build_space

NO_ROWS = np.empty(0, np.int64)
DEVICES = [
    "cpu",
    pytest.param(
        "cuda",
        marks=[pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")],
    ),
]


def clusters(count, classes=4, noise=1.0, width=24, seed=0, blocks=2):
    """Row r is of class r % classes. The classes' centres do not depend on the seed."""
    centres = np.random.default_rng(99).normal(size=(classes, blocks, width))
    truth = np.arange(count) % classes
    points = centres[truth] + noise * np.random.default_rng(seed).normal(size=(count, blocks, width))
    return points.astype(np.float16), truth


def mixtures(count, classes=4, noise=1.0, share=0.35, seed=0, blocks=2):
    """Each class is in a share of the rows, and adds its own direction to them."""
    random, directions = (
        np.random.default_rng(seed),
        np.random.default_rng(99).normal(size=(classes, blocks, 24)),
    )
    truth = (random.random((count, classes)) < share).astype(np.int8)
    points = np.tensordot(truth, directions, 1) + noise * random.normal(size=(count, blocks, 24))
    return points.astype(np.float16), truth


def features_of(embeddings, device="cpu"):
    return build_space(embeddings, device=device)


def rank(features, rows, classes, class_count, **options):
    rows = np.asarray(rows, np.int64)
    options = {"pending": NO_ROWS, "rejected": NO_ROWS, "strategy": "batchbald", "length": 10} | options
    available = options.pop("available", np.ones(len(features), bool)).copy()
    available[np.concatenate([rows, options["pending"], options["rejected"]])] = False
    classes = np.asarray(classes, np.int8 if np.ndim(classes) == 2 else np.int64)
    labels = Labels(rows, classes, class_count, parents=options.pop("parents", None))
    return rank_round(features, labels, available=available, **options)


def picked(outcome):
    return [pick.row for pick in outcome.picks]
