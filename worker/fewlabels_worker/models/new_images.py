"""Estimates the accuracy on new images, which have no near-copy among those that taught the model."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.export.unseen import NearCopies, judge_as_new
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.heads.model import Model
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows, Stored
from fewlabels_worker.models.evaluation import AuditSample


def accuracy_on_new_images(
    model: Model,
    space: Space,
    embeddings: Stored,
    sample: AuditSample,
    labels: Labels,
    rejected: Rows,
    readout: Readout | None = None,
    device: str = "cpu",
) -> dict[str, Any] | None:
    """`labels` and `rejected` are what the model learned from, and `readout` is its own.

    None if no spot check can be made new.
    """

    def without(rows: Rows) -> Model | None:
        left = labels.take(~np.isin(labels.rows, rows))
        fitted = fit(space, left, np.setdiff1d(rejected, rows), model.recipe["method"], 0, device)
        return fitted.model if fitted else None

    taught, everything = np.concatenate([labels.rows, rejected]), NearCopies.of(space, sample.rows)
    near_copies = int(everything.any_among(np.union1d(taught, labels.memorized)).sum())
    # No label can be left out of a trained network.
    usable = sample.take(~everything.any_among(labels.memorized))
    if not usable:
        return None
    items = everything if len(usable) == len(sample) else NearCopies.of(space, usable.rows)
    groups = items.groups(usable.keys)
    said, is_judged = dict[int, LabelSet](), np.zeros(len(usable), np.bool_)
    for at, head, judged in judge_as_new(
        model, space, items, groups, embeddings[items.rows], taught, without
    ):
        own = readout if readout and head is model else sample.readout
        said |= zip(at.tolist(), own.labels(*judged), strict=True)
        # Where a whole class looks alike, the head has lost it, and says nothing about the model.
        lost = () if labels.is_multi_label else np.setdiff1d(labels.finest().classes, head.taught.nonzero())
        is_judged[at] = head is model or ~np.isin(usable.take(at).classes(), lost)
    if not is_judged.any():
        return None
    grouped = replace(usable, keys=groups.astype(np.float64))
    # What is often copied is often easy, and a new image is no likelier to be like it for that.
    weights = np.array([1 / (1 + len(copies)) for copies in items.copies])
    return grouped.take(is_judged).accuracy(
        [said[at] for at in np.flatnonzero(is_judged).tolist()], weights[is_judged]
    ) | {"near_copies": near_copies}
