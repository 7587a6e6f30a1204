"""Finds labels that the other labels contradict."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_ml.heads.fitting import fit_model, left_out_scores
from fewlabels_ml.heads.labels import UNKNOWN, YES, Labels
from fewlabels_ml.heads.model import Model
from fewlabels_ml.heads.multi_label import YesNoHead
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows
from fewlabels_ml.statistics.calibration import usual_inverse_temperature


class Suspects(NamedTuple):
    """Worst first."""

    rows: Rows
    # What a model that never saw the image's label says instead, and how sure it is. With several labels
    # an image: the class whose yes or no it contradicts most, and its chance of the opposite.
    classes: Rows
    confidence: NDArray[np.float32]
    # What it gives the label.
    chance: NDArray[np.float32]

    def joined(self, others: "Suspects") -> "Suspects":
        order = np.argsort(np.concatenate([self.chance, others.chance]), kind="stable")
        pairs: Iterable[tuple[Any, Any]] = zip(self, others, strict=True)
        return Suspects(*(np.concatenate(pair)[order] for pair in pairs))


def find_suspects(space: Space, labels: Labels) -> Suspects:
    """Each label is left out in turn."""
    if not labels.classes.size:
        return _none()
    if labels.is_multi_label:
        logits_nc, testable_nc = YesNoHead(space, labels, "cpu").left_out_logits()
        return _contradicted(labels, logits_nc.sigmoid().numpy(), testable_nc.numpy())
    finest, partial = labels.finest(), labels.take(labels.is_partial())
    sizes_c = finest.sizes()
    # Nothing can bear out a class's only label.
    testable_n = sizes_c[finest.classes] > 1
    if not testable_n.any():
        return _none()
    scores_nc = left_out_scores(space, finest)[torch.from_numpy(testable_n)]
    scores_nc.masked_fill_(torch.from_numpy(sizes_c == 0), -torch.inf)
    chances_nc = (usual_inverse_temperature(labels.class_count) * scores_nc).softmax(1)
    found = _outvoted(finest.take(testable_n), chances_nc.numpy())
    if len(partial.rows) and (model := fit_model(space, finest)):
        # A model that lacks some of a parent's leaves would contradict all of their images.
        unseen = np.setdiff1d(np.flatnonzero(sizes_c == 0), np.asarray(labels.parents))
        lineages = labels.lineages(unseen)
        lacking = lineages[~np.isin(lineages, finest.classes).any(1)]
        found = found.joined(
            held_out_suspects(model, space, partial.take(~np.isin(partial.classes, lacking)))
        )
    return found


def held_out_suspects(model: Model, space: Space, labels: Labels) -> Suspects:
    """Among labels that the model never learned from, of the classes that it knows."""
    if labels.is_multi_label:
        testable_nc = (labels.classes != UNKNOWN) & model.taught
        return _contradicted(labels, model.predict_rows(space, labels.rows), testable_nc)
    labels = labels.take(np.isin(labels.classes, labels.lineages(np.flatnonzero(model.taught))))
    return _outvoted(labels, model.predict_rows(space, labels.rows))


def _outvoted(labels: Labels, chances_nc: NDArray[np.float32]) -> Suspects:
    """A label has the chances of all below it, and agrees with the classes above it."""
    lineages, best_n = labels.lineages(np.arange(labels.class_count)), chances_nc.argmax(1)
    agrees_n = (lineages[best_n] == labels.classes[:, None]).any(1)
    agrees_n |= (lineages[labels.classes] == best_n[:, None]).any(1)
    found = np.flatnonzero(~agrees_n)
    is_within_nc = np.any([level == labels.classes[found, None] for level in lineages.T], axis=0)
    chance_n, confidence_n = (chances_nc[found] * is_within_nc).sum(1), chances_nc[found, best_n[found]]
    suspects = Suspects(labels.rows[found], best_n[found], confidence_n, chance_n)
    return _none().joined(Suspects(*(part[chance_n <= confidence_n] for part in suspects)))


def _contradicted(
    labels: Labels, chances_nc: NDArray[np.float32], testable_nc: NDArray[np.bool_]
) -> Suspects:
    agreeing_nc = np.where(testable_nc, np.where(labels.classes == YES, chances_nc, 1 - chances_nc), 1)
    found = np.flatnonzero(agreeing_nc.min(1) < 0.5)
    chance_n = agreeing_nc[found].min(1)
    return _none().joined(Suspects(labels.rows[found], agreeing_nc[found].argmin(1), 1 - chance_n, chance_n))


def _none() -> Suspects:
    return Suspects(*np.empty((2, 0), np.int64), *np.empty((2, 0), np.float32))
