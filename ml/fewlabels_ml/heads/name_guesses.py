"""Guesses from the class names give the head a warm start, but only where the labels bear them out."""

from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import normalize

from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.space.space import Space
from fewlabels_ml.space.views import Rows

# At so many labels a class, the guesses must agree with such a share of them, or they do more harm than
# good. It falls because later picks are the hard ones, and because more labels correct more.
_LABELS_PER_CLASS, _AGREEMENT = (1, 5), (0.6, 0.4)
# The doubt counts as so many labels that disagree.
_DOUBT = 2


def with_name_guesses(labels: Labels) -> Labels:
    """With them as its warm start, or without them. Another project's warm start goes first."""
    if labels.name_guesses is not None and labels.warm_start is None:
        tested = labels.take(labels.independent())
        agreeing = np.count_nonzero(labels.name_guesses[tested.rows] == tested.classes)
        needed = np.interp(len(tested.rows) / labels.class_count, _LABELS_PER_CLASS, _AGREEMENT)
        if agreeing >= needed * (len(tested.rows) + _DOUBT):
            return replace(labels, warm_start=labels.name_guesses)
    return replace(labels, name_guesses=None)


def corrected(guesses: Rows, rows: Rows, labels: Labels, space: Space) -> Rows:
    """Each row's class by the nearest centre, in which all of a class's guesses count as one label.

    A name says roughly where its class lies, and one labeled text says as much again.
    """
    points, known = space.joined(rows, 1.0), torch.tensor(guesses >= 0)
    centres = points.new_zeros(labels.class_count, points.shape[1])
    centres = normalize(centres.index_add_(0, torch.tensor(guesses)[known], points[known]))
    centres.index_add_(0, torch.tensor(labels.classes), space.joined(labels.rows, 1.0))
    cosines = (points @ normalize(centres).T).masked_fill_(~centres.any(1), -torch.inf)
    return cosines.argmax(1).numpy()
