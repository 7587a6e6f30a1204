"""The model whose guesses teach a network, and the labels that are held back to weigh that network."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.jobs.kinds import Training
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.heads.labels import Labels
from fewlabels_ml.ranking import Model
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.training.examples import Teacher, chosen_rows, rarest_classes

# With fewer guesses of a class, the network needs its labels.
_FEWEST_GUESSES = 4
# Of such a class with this many labels, a quarter is held back all the same.
_MANY_LABELS = 8
# The keys of a quarter of the items outside the reserve are at least this.
_HELD_FROM = 0.775


def teacher_with_all_labels(run: Run[Training], state: ProjectState, name: str, most: int) -> Teacher | None:
    """For a network that sees the items in its own way."""
    if name == "none":
        return None
    model = _fitted(run, state, name, state.labels)
    hidden = _held_back(replace(state, labels=state.labels.finest()), model, run.params.seed, most)
    return Teacher(model, hidden, state.labels.rows[:0])


def teacher_without_the_tests(run: Run[Training], state: ProjectState, name: str) -> Teacher | None:
    """For a network that starts as the teacher's own encoder.

    It soon echoes the teacher, and so would pass any test on labels that the teacher had.
    """
    if name == "none":
        return None
    pool, finest = state.pool, state.labels.finest()
    hidden = _only(state, finest.rows, held_for_tests(finest, pool.keys[finest.rows]))
    given = state.labels.take(~hidden[state.labels.rows])
    return Teacher(_fitted(run, state, name, given), hidden, np.union1d(given.rows, state.labels.memorized))


def held_for_tests(labels: Labels, keys: NDArray[np.float64]) -> NDArray[np.bool_]:
    """By label: those with the highest keys, but one of each class."""
    by_key, is_held = np.argsort(keys, kind="stable"), keys >= _HELD_FROM
    is_held[by_key[np.unique(rarest_classes(labels)[by_key], return_index=True)[1]]] = False
    return is_held


def _fitted(run: Run[Training], state: ProjectState, name: str, labels: Labels) -> Model:
    method = state.project.model.method if name == "fast-loop" else name
    fitted = fit(state.pool.space, labels, state.rejected, method, 0, run.resources.device)
    assert fitted
    return fitted.model


def _held_back(state: ProjectState, teacher: Model, seed: int, most: int) -> NDArray[np.bool_]:
    """By row: the labeled images, with their near-copies, that the network is not shown.

    Their labels reach it through the teacher's guesses, and can then weigh it. Only a class with fewer
    guesses than labels, as a rare one or any in a pool that is mostly labeled, gives up labels for training.
    """
    pool, labels = state.pool, state.labels
    rows, given = chosen_rows(state, seed, most)
    unlabeled = rows[len(given.rows) :]
    unlabeled = unlabeled[~pool.with_siblings(state.taught_rows())[unlabeled]]
    chances, classes = teacher.predict_rows(pool.space, unlabeled), rarest_classes(labels)
    guessed = Labels(
        unlabeled,
        (chances >= 0.5).astype(np.int8) if teacher.is_multi_label else chances.argmax(1),
        labels.class_count,
    )
    guesses, sizes = (_sizes(each)[classes] for each in (guessed, labels))
    is_held = guesses >= np.maximum(sizes, _FEWEST_GUESSES)
    is_held |= (sizes >= _MANY_LABELS) & (pool.keys[labels.rows] >= _HELD_FROM)
    return _only(state, labels.rows, is_held)


def _only(state: ProjectState, rows: Rows, is_held: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """By row: the groups of these labels in which all are held."""
    pool = state.pool
    held, needed = (pool.marked(pool.numbers[rows[which]]) for which in (is_held, ~is_held))
    return pool.with_siblings(held) & ~pool.with_siblings(needed)


def _sizes(labels: Labels) -> Rows:
    """Of the classes that `rarest_classes` gives."""
    return np.append(labels.sizes(), np.count_nonzero(rarest_classes(labels) == labels.class_count))
