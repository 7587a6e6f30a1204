"""Spot checks on arrays, without a project."""

from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_worker.models.evaluation import AuditSample


def audit_sample(rows, classes, keys):
    """`classes` are those of the whole pool."""
    readout = Readout.plain([str(named) for named in range(classes.max() + 1)], is_multi_label=False)
    labels = [readout.taxonomy.whole([named]) for named in classes[rows]]
    return AuditSample(rows, list(map(BlindAnswer, rows, keys, labels, labels)), keys, readout)
