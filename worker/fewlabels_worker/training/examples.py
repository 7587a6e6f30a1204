"""Chooses the images or texts of a run. The reserve's are never among them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_core.evaluation.reserve import reserve_limit
from fewlabels_ml.heads.labels import YES, Labels
from fewlabels_ml.ranking import Model
from fewlabels_ml.training import NO_CLASS, Examples
from fewlabels_worker.models.project_state import ProjectState, Rows

# From items' numbers, and how many of the first are labeled, to fields of `Examples`. It may stop short.
Read = Callable[[Rows, int], dict[str, torch.Tensor]]


class Teacher(NamedTuple):
    model: Model
    # By row: the labeled items, with their near-copies, that the network is not shown.
    hidden: NDArray[np.bool_]
    # The rows whose labels it hands on so directly that they cannot test the network.
    handed_on: Rows


def gather_examples(
    state: ProjectState, seed: int, most: int, teacher: Teacher | None, read: Read
) -> tuple[Examples, Rows]:
    """The examples, and the rows whose labels the network learns."""
    state = replace(state, removed=state.removed | teacher.hidden) if teacher else state
    rows, labels = chosen_rows(state, seed, most)
    inputs = read(state.pool.numbers[rows], len(labels.rows))
    known = np.flatnonzero((state.labels.finest() if teacher else labels).sizes())
    examples = replace(as_examples(state, inputs["pixels"], rows, labels, known), **inputs)
    if teacher is None:
        return examples, labels.rows
    guesses = torch.from_numpy(teacher.model.predict_rows(state.pool.space, rows[: len(examples)])[:, known])
    guesses = guesses if teacher.model.is_multi_label else guesses / guesses.sum(1, keepdim=True)
    return replace(examples, guesses=guesses.contiguous()), np.union1d(labels.rows, teacher.handed_on)


def chosen_rows(state: ProjectState, seed: int, most: int) -> tuple[Rows, Labels]:
    """The labeled rows, then unlabeled ones at random; and the labels of the first.

    An image that is only known to be a bird counts as unlabeled, or "bird" would be a rival of "sparrow".
    """
    random, labels = np.random.default_rng(seed), state.labels.finest()
    teaches = np.flatnonzero((state.pool.keys >= reserve_limit(state.project)) & ~state.removed)
    unlabeled = random.permutation(np.setdiff1d(teaches, np.concatenate([labels.rows, state.rejected])))
    order = _classes_in_turn(rarest_classes(labels), random)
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


def rarest_classes(labels: Labels) -> Rows:
    """One for each label. Those without a yes have one more class, which comes last."""
    if not labels.is_multi_label:
        return labels.classes
    is_yes, order = labels.classes == YES, np.argsort(labels.sizes(), kind="stable")
    return np.where(is_yes.any(1), order[is_yes[:, order].argmax(1)], labels.class_count)


def _classes_in_turn(classes: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
    """An order that can be cut short anywhere without losing a rare class."""
    turns = np.empty_like(classes)
    for named in np.unique(classes):
        turns[classes == named] = random.permutation(int((classes == named).sum()))
    return np.argsort(turns, kind="stable")
