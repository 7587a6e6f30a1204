"""Whether a pool is mostly one class, and what the search for another has to go by."""

import numpy as np
from sqlalchemy import select

from fewlabels_core.classes.explanations import examples_of
from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.tables import Image
from fewlabels_ml.ranking import ClassSearch, Model
from fewlabels_worker.embedding.snapshots import ABSENT
from fewlabels_worker.models.project_state import ProjectState
from fewlabels_worker.runtime.run import Run

DOMINANT_SHARE, FEWEST_LABELS = 0.75, 20
_SAMPLE = 1000


def dominant_class(state: ProjectState, model: Model | None) -> str | None:
    """By the labels, or by the predictions: picked labels are more even than their pool."""
    if model is None or len(state.labels.rows) < FEWEST_LABELS or len(state.class_ids) < 2:
        return None
    if model.is_multi_label:  # there the strategy gives rare classes their share
        return None
    size = len(state.pool.numbers)
    sample = np.random.default_rng(0).choice(size, min(size, _SAMPLE), replace=False)
    for classes in (state.labels.classes, model.scores(state.pool.space.at(sample)).argmax(1).numpy()):
        if (counts := np.bincount(classes)).max() >= DOMINANT_SHARE * len(classes):
            return state.class_ids[counts.argmax()]
    return None


def class_search_in(run: Run, state: ProjectState) -> ClassSearch | None:
    project, pool = state.project, state.pool
    if (search := project.queue.class_search) is None:
        return None
    index = state.class_ids.index(search["class_id"])
    with run.backend.read() as session:
        [example_ids] = examples_of(session, [project.classes[index]]).values()
        shown = select(Image.number).where(Image.id.in_(example_ids))
        examples, leads = pool.rows_of(session.scalars(shown).all()), pool.rows_of(search["leads"])
    examples = examples[(examples != ABSENT) & (pool.keys[examples] >= reserve_limit(project))]
    return ClassSearch(index, examples, leads[leads != ABSENT])
