"""Scores a model on audit images, which it was never trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from fewlabels_ml.features import PoolFeatures
from fewlabels_ml.ranking import Model

CONFIDENCE = 0.95
# In place of a class index.
NO_CLASS, SKIPPED = -1, -2


@dataclass(frozen=True)
class AuditSample:
    rows: NDArray[np.int64]
    truth: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def hits(self, model: Model, features: PoolFeatures) -> NDArray[np.bool_]:
        """A model always names a class, so it is never right about "none of these" or a skip."""
        right: NDArray[np.bool_] = model.predict_rows(features, self.rows).argmax(1) == self.truth
        return right


def accuracy_interval(correct: int, skipped: int, audited: int) -> tuple[float, float]:
    """Clopper-Pearson's exact interval, widened so that it holds whatever the skipped images are."""
    tail, at_most = (1 - CONFIDENCE) / 2, correct + skipped
    low = betaincinv(correct, audited - correct + 1, tail) if correct else 0.0
    high = betaincinv(at_most + 1, audited - at_most, 1 - tail) if at_most < audited else 1.0
    return float(low), float(high)


def evaluate(
    model: Model, features: PoolFeatures, sample: AuditSample, class_ids: list[str]
) -> dict[str, Any]:
    correct, skipped = int(sample.hits(model, features).sum()), int((sample.truth == SKIPPED).sum())
    low, high = accuracy_interval(correct, skipped, len(sample))
    sizes = np.bincount(sample.truth[sample.truth >= 0], minlength=1)
    return {
        "estimate": correct / len(sample),
        "low": low,
        "high": high,
        "confidence": CONFIDENCE,
        "audited": len(sample),
        "correct": correct,
        "skipped": skipped,
        "baseline": int(sizes.max()) / len(sample),
        "baseline_class_id": class_ids[sizes.argmax()] if sizes.any() else None,
    }
