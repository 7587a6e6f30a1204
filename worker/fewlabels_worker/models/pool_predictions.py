"""What a model says of many images at once, without holding every probability."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.catalog import AS_CLASS
from fewlabels_core.tables import ModelVersion
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_worker.embedding.snapshots import Pools
from fewlabels_worker.models.evaluation import audit_predictions
from fewlabels_worker.models.project_state import ProjectState
from fewlabels_worker.models.versions import read_model
from fewlabels_worker.runtime.run import Run

_PROBABILITIES_AT_ONCE = 2**22
_ROWS_AT_ONCE = 32768


class Predicted(NamedTuple):
    """The last axis of each is the pool's rows."""

    # Positions of today's classes: the one that the model answers with, or the likeliest of several.
    classes: NDArray[np.int64]
    confidence: NDArray[np.float32]
    outcomes: NDArray[np.int8]
    # For each level of the tree: the likeliest class, and the chance that the label is right down to there.
    level_classes: NDArray[np.int16]
    level_confidence: NDArray[np.float32]
    # Of a multi-label model: each class's chance, in 256ths.
    chances: NDArray[np.uint8]


def predict_pool(run: Run, state: ProjectState, version: ModelVersion) -> Predicted:
    """An image that the version's snapshot lacks has the class -1."""
    model, taxonomy = read_model(run.backend.blobs, version), state.readout.taxonomy
    readout, pool = (
        Readout.of(state.project, version, taxonomy),
        run.kept(Pools).of(run.project_id, version.snapshot_id),
    )
    size, height = len(state.pool.numbers), taxonomy.tree.height
    found = Predicted(
        np.full(size, -1),
        np.zeros(size, np.float32),
        np.full(size, AS_CLASS, np.int8),
        np.full((height, size), -1, np.int16),
        np.zeros((height, size), np.float32),
        np.zeros((len(taxonomy.rows) * readout.is_multi_label, size), np.uint8),
    )
    rows = pool.rows_of(state.pool.numbers)
    known, step = np.flatnonzero(rows >= 0), min(_ROWS_AT_ONCE, _PROBABILITIES_AT_ONCE // len(taxonomy.rows))
    for start in range(0, len(known), step):
        part = known[start : start + step]
        probabilities, found.outcomes[part] = model.judge_rows(pool.space, rows[part])
        found.classes[part], found.confidence[part] = readout.surest(probabilities)
        for level in range(height):
            found.level_classes[level, part] = readout.likeliest(probabilities, level + 1)[0]
            found.level_confidence[level, part] = readout.confidence(probabilities, level + 1)
        if readout.is_multi_label:
            found.chances[:, part] = (256 * readout.chances(probabilities)).clip(max=255).T
            found.confidence[part] = found.level_confidence[-1, part]
    return found


def current_audit_predictions(run: Run, state: ProjectState) -> dict[str, Any] | None:
    if state.current is None:
        return None
    pool = run.kept(Pools).of(run.project_id, state.current.snapshot_id).grouped(state.groups)
    readout = Readout.of(state.project, state.current)
    return audit_predictions(read_model(run.backend.blobs, state.current), pool, readout)
