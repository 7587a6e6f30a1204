"""Spot checks on arrays, without a project."""

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_worker.models.evaluation import AuditSample


def audit_sample(
    rows: NDArray[np.int64], classes: NDArray[np.int64], keys: NDArray[np.float64]
) -> AuditSample:
    """`classes` are those of the whole pool."""
    readout = Readout.plain([str(named) for named in range(classes.max() + 1)], is_multi_label=False)
    labels = [readout.taxonomy.whole([named]) for named in classes[rows]]
    return AuditSample(rows, list(map(BlindAnswer, rows, keys, labels, labels)), keys, readout)
