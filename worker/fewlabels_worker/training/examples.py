"""Chooses the images or texts of a run. The reserve's are never among them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_core.jobs.kinds import Training
from fewlabels_ml.heads.fitting import fit
from fewlabels_ml.heads.labels import YES, Labels
from fewlabels_ml.ranking import Model
from fewlabels_ml.training import NO_CLASS, Examples
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run

# From items' numbers, and how many of the first are labeled, to fields of `Examples`. It may stop short.
Read = Callable[[Rows, int], dict[str, torch.Tensor]]
# With fewer guesses of a class, the network needs its labels.
_FEWEST_GUESSES = 4
# Of such a class with this many labels, those with the highest keys are held back all the same: a quarter.
_MANY_LABELS, _HELD_FROM = 8, 0.775


def gather_examples(
    run: Run[Training], state: ProjectState, most: int, teacher: str, read: Read
) -> tuple[Examples, Rows]:
    """The examples, and the rows whose labels are among them."""
    every, state, model = state.labels, replace(state, labels=state.labels.finest()), None
    if teacher != "none":
        method = state.project.model.method if teacher == "fast-loop" else teacher
        fitted = fit(state.pool.space, every, state.rejected, method, 0, run.resources.device)
        assert fitted
        model = fitted.model
        state = replace(state, removed=state.removed | _held_back(state, model, run.params.seed, most))
    rows, labels = chosen_rows(state, run.params.seed, most)
    inputs = read(state.pool.numbers[rows], len(labels.rows))
    known = np.flatnonzero((state.labels if model else labels).sizes())
    examples = replace(as_examples(state, inputs["pixels"], rows, labels, known), **inputs)
    if model:
        guesses = torch.from_numpy(model.predict_rows(state.pool.space, rows[: len(examples)])[:, known])
        guesses = guesses if model.is_multi_label else guesses / guesses.sum(1, keepdim=True)
        examples = replace(examples, guesses=guesses.contiguous())
    return examples, labels.rows


def _held_back(state: ProjectState, teacher: Model, seed: int, most: int) -> NDArray[np.bool_]:
    """By row: the labeled images, with their near-copies, that the network is not shown.

    Their labels reach it through the teacher's guesses, and can then weigh it. Only a class with fewer
    guesses than labels, as a rare one or any in a pool that is mostly labeled, gives up labels for training.
    """
    pool, labels = state.pool, state.labels
    rows, given = chosen_rows(state, seed, most)
    unlabeled = rows[len(given.rows) :]
    unlabeled = unlabeled[~pool.with_siblings(state.taught_rows())[unlabeled]]
    chances, classes = teacher.predict_rows(pool.space, unlabeled), _rarest_classes(labels)
    guessed = Labels(
        unlabeled,
        (chances >= 0.5).astype(np.int8) if teacher.is_multi_label else chances.argmax(1),
        labels.class_count,
    )
    guesses, sizes = (_sizes(each)[classes] for each in (guessed, labels))
    is_held = guesses >= np.maximum(sizes, _FEWEST_GUESSES)
    is_held |= (sizes >= _MANY_LABELS) & (pool.keys[labels.rows] >= _HELD_FROM)
    held, needed = (pool.marked(pool.numbers[labels.rows[which]]) for which in (is_held, ~is_held))
    return pool.with_siblings(held) & ~pool.with_siblings(needed)


def chosen_rows(state: ProjectState, seed: int, most: int) -> tuple[Rows, Labels]:
    """The labeled rows, then unlabeled ones at random; and the labels of the first.

    An image that is only known to be a bird counts as unlabeled, or "bird" would be a rival of "sparrow".
    """
    random, labels = np.random.default_rng(seed), state.labels.finest()
    teaches = np.flatnonzero((state.pool.keys >= reserve_limit(state.project)) & ~state.removed)
    unlabeled = random.permutation(np.setdiff1d(teaches, np.concatenate([labels.rows, state.rejected])))
    order = _classes_in_turn(_rarest_classes(labels), random)
    kept = labels.take(order[~state.removed[labels.rows[order]]][: max(most // 2, most - len(unlabeled))])
    return np.concatenate([kept.rows, unlabeled])[:most], kept


def as_examples(
    state: ProjectState, inputs: torch.Tensor, rows: Rows, labels: Labels, known: Rows
) -> Examples:
    """`labels` are those of the first rows. A run numbers only the `known` classes."""
    given: NDArray[Any] = (
        labels.classes[:, known] if labels.is_multi_label else known.searchsorted(labels.classes)
    )
    classes, groups = np.full((len(inputs), *given.shape[1:]), NO_CLASS, given.dtype), state.pool.groups
    classes[: len(given)] = given
    own_groups = None if groups is None else torch.from_numpy(groups[rows[: len(inputs)]])
    return Examples(inputs, torch.from_numpy(classes), groups=own_groups)


def _rarest_classes(labels: Labels) -> Rows:
    """One for each label. Those without a yes have one more class, which comes last."""
    if not labels.is_multi_label:
        return labels.classes
    is_yes, order = labels.classes == YES, np.argsort(labels.sizes(), kind="stable")
    return np.where(is_yes.any(1), order[is_yes[:, order].argmax(1)], labels.class_count)


def _sizes(labels: Labels) -> Rows:
    """Of the classes that `_rarest_classes` gives."""
    return np.append(labels.sizes(), np.count_nonzero(_rarest_classes(labels) == labels.class_count))


def _classes_in_turn(classes: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
    """An order that can be cut short anywhere without losing a rare class."""
    turns = np.empty_like(classes)
    for named in np.unique(classes):
        turns[classes == named] = random.permutation(int((classes == named).sum()))
    return np.argsort(turns, kind="stable")
