"""Scores a model on spot checks, which it was never trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.evaluation.accuracy import Mark, estimate_accuracy
from fewlabels_core.evaluation.kept import as_kept
from fewlabels_core.evaluation.reserve import RESERVE_SHARE
from fewlabels_core.labels.blind import BlindAnswer
from fewlabels_core.labels.spot_checks import marked
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.heads.model import Model
from fewlabels_ml.space.space import Space
from fewlabels_worker.embedding.snapshots import Pool
from fewlabels_worker.models.standing import NO_CLASS, SKIPPED, as_targets

# A kept version stores its answers for this many audit images.
KEPT_AUDITS = 2000


@dataclass(frozen=True)
class AuditSample:
    rows: NDArray[np.int64]
    checks: list[BlindAnswer]
    keys: NDArray[np.float64]
    # For a model that is fitted now.
    readout: Readout

    def take(self, which: slice | NDArray[np.bool_] | NDArray[np.int64]) -> "AuditSample":
        checks = [self.checks[place] for place in np.arange(len(self))[which]]
        return replace(self, rows=self.rows[which], checks=checks, keys=self.keys[which])

    def __len__(self) -> int:
        return len(self.rows)

    def calibrate(self, model: Model, space: Space) -> Model:
        """A group counts once. This changes no answer, so the sample can still measure the model."""
        first = self.take(np.sort(np.unique(self.keys, return_index=True)[1]))
        if model.is_multi_label:
            first = first.take(slice(KEPT_AUDITS))
            return model.calibrated(
                space, first.rows, as_targets([c.answer for c in first.checks], self.readout)
            )
        told = np.flatnonzero((truth := first.classes()) != SKIPPED)[:KEPT_AUDITS]
        return model.calibrated(space, first.rows[told], truth[told])

    def classes(self) -> NDArray[np.int64]:
        """Each answer as one output, or NO_CLASS. One that is too coarse, or has several, is SKIPPED."""
        taxonomy, outputs = self.readout.taxonomy, self.readout.outputs

        @cache
        def code(answer: LabelSet) -> int:
            if taxonomy.unknown(answer) or len(named := taxonomy.deepest(answer.yes)) > 1:
                return SKIPPED
            return int(outputs.searchsorted(named[0])) if named else NO_CLASS

        return np.array([code(check.answer) for check in self.checks], np.int64)

    def said_by(self, model: Model, space: Space) -> list[LabelSet]:
        return self.readout.labels(*model.judge_rows(space, self.rows))

    def hits(self, model: Model, space: Space) -> NDArray[np.bool_]:
        return np.array([mark.as_answered for mark in self._marks(self.said_by(model, space))], np.bool_)

    def accuracy(
        self, said: Sequence[LabelSet], weights: NDArray[np.float64] | None = None, level: int | None = None
    ) -> dict[str, Any]:
        weights = np.ones(len(self)) if weights is None else weights
        marks = zip(self._marks(said, level), self.keys.tolist(), weights.tolist(), strict=True)
        return estimate_accuracy([Mark(key, *mark[1:-1], weight) for mark, key, weight in marks])

    def _marks(self, said: Sequence[LabelSet], level: int | None = None) -> list[Mark]:
        return marked(self.checks, said, self.readout.taxonomy, level)


def audit_predictions(model: Model, pool: Pool, readout: Readout) -> dict[str, Any]:
    """By image number, for the images that will be audited first."""
    reporting = np.flatnonzero(pool.keys < RESERVE_SHARE)
    rows = reporting[np.argsort(pool.keys[reporting])[:KEPT_AUDITS]]
    said = zip(pool.numbers[rows], readout.labels(*model.judge_rows(pool.space, rows)), strict=True)
    return {str(number): as_kept(label, readout.taxonomy) for number, label in said}


def evaluate(model: Model, space: Space, sample: AuditSample) -> dict[str, Any]:
    """At the deepest level. `levels` has the same for each one above it, from the top."""
    judged, taxonomy = model.judge_rows(space, sample.rows), sample.readout.taxonomy

    def at(level: int | None) -> dict[str, Any]:
        classes = taxonomy.down_to(level)
        answers = [check.answer.only(classes) for check in sample.checks if check.answer.known]
        incomplete = sum(bool(classes & ~answer.known) for answer in answers)
        sizes = Counter(answer.yes for answer in answers if answer.yes or taxonomy.is_multi_label)
        [(commonest, size)] = sizes.most_common(1) or [(0, 0)]
        return sample.accuracy(sample.readout.labels(*judged, level), level=level) | {
            "baseline": size / len(sample),
            "baseline_class_id": as_kept(LabelSet(commonest), taxonomy),
            "incomplete": incomplete,
        }

    return at(None) | {"levels": [at(level) for level in range(1, taxonomy.tree.height)]}
