"""What comes with a pick. While labels are few, a warm start or the class names suggest its class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.analyses import NOTHING, names_know_better
from fewlabels_core.catalog import AS_CLASS, AS_NONE, UNSURE
from fewlabels_core.tables.labels import Abstention
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_ml.ranking import Model, Pick
from fewlabels_worker.models.project_state import ProjectState
from fewlabels_worker.models.warm_start import name_guesses
from fewlabels_worker.runtime.run import Run

_ABSTENTIONS: dict[int, Abstention] = {AS_NONE: "none", UNSURE: "unsure"}


class Suggested(NamedTuple):
    """As a queue entry has it."""

    class_id: str | None = None
    confidence: float | None = None
    abstention: Abstention | None = None
    suggested_set: str | None = None


def zero_shot_guesses(run: Run, state: ProjectState) -> tuple[NDArray[np.int64], NDArray[np.float16]] | None:
    """By row: an index into the classes or NOTHING, and the confidence. None if the head should speak."""
    project = state.project
    if state.warm_start:
        return None if len(state.labels.rows) else state.warm_start
    with run.backend.read() as session:
        guesses = name_guesses(run.backend, session, project) if names_know_better(project) else None
    return guesses.take(state.pool.numbers) if guesses else None


def suggestions_for(run: Run, state: ProjectState, model: Model | None, picks: list[Pick]) -> list[Suggested]:
    rows, readout = np.array([pick.row for pick in picks], np.int64), state.readout
    classes, confidence, outcomes = (
        np.full(len(rows), NOTHING),
        np.zeros(len(rows)),
        headless_outcomes(state)[rows],
    )
    sets: list[LabelSet] | None = None
    if model and picks:
        probabilities, outcomes = model.judge_rows(state.pool.space, rows)
        classes[:], confidence[:] = readout.surest(probabilities)
        sets = readout.labels(probabilities, outcomes) if readout.is_multi_label else None
    if guesses := zero_shot_guesses(run, state):
        is_guessed = guesses[0][rows] != NOTHING
        classes = np.where(is_guessed, readout.outputs[guesses[0][rows]], classes)
        confidence = np.where(is_guessed, guesses[1][rows], confidence)

    def suggested(at: int) -> Suggested:
        taxonomy, abstention = readout.taxonomy, _ABSTENTIONS.get(outcomes[at])
        if classes[at] == NOTHING or abstention == "unsure":
            return Suggested(abstention=None if classes[at] == NOTHING else abstention)
        said = sets[at] if sets else taxonomy.whole([classes[at]]) if readout.is_multi_label else None
        one = Suggested() if abstention else Suggested(taxonomy.rows[classes[at]].id, float(confidence[at]))
        return one._replace(abstention=abstention, suggested_set=said and taxonomy.multi_hot(said))

    return list(map(suggested, range(len(picks))))


def headless_outcomes(state: ProjectState) -> NDArray[np.int8]:
    """By row. Telling what is unlike the pool takes no label."""
    return np.where(state.pool.space.unlike, np.int8(UNSURE), np.int8(AS_CLASS))
