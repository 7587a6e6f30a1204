"""Guesses from the class names give the head a warm start, but only where the labels bear them out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fewlabels_ml.heads.labels import Labels

# Guesses that agree with fewer labels do more harm than good. The doubt counts as so many that disagree.
_AGREEMENT, _DOUBT = 0.7, 2
# With this many labels a class, or one for every class, they add nothing.
_LABELS_PER_CLASS = 2


def with_name_guesses(labels: Labels, guesses: NDArray[np.int64] | None) -> Labels:
    """`guesses` has a class or -1 for every row of the pool. Another warm start goes first."""
    if guesses is None or labels.is_multi_label or labels.warm_start is not None:
        return labels
    if labels.sizes().all() or len(labels.rows) >= _LABELS_PER_CLASS * labels.class_count:
        return labels
    tested = labels.take(labels.independent())
    agreeing = np.count_nonzero(guesses[tested.rows] == tested.classes)
    is_borne_out = agreeing >= _AGREEMENT * (len(tested.rows) + _DOUBT)
    return replace(labels, warm_start=guesses) if is_borne_out else labels
