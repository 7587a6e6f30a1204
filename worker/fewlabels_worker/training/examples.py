"""Chooses and decodes the images of a run. The reserve's are never among them."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_core.framing import Framing
from fewlabels_core.reserve import reserve_limit
from fewlabels_ml.fitting import fit
from fewlabels_ml.training import NO_CLASS, Examples
from fewlabels_worker.embedding import model_input
from fewlabels_worker.originals import images_by_number, readers_of
from fewlabels_worker.project_state import ProjectState
from fewlabels_worker.run import Run

_CHUNK = 256


def gather_examples(
    run: Run, state: ProjectState, side: int, memory_bytes: int, seconds: float, teacher: str
) -> Examples:
    """The labeled images, and as many others as fit the memory and can be decoded in the time."""
    random, most = np.random.default_rng(run.params["seed"]), max(2 * _CHUNK, memory_bytes // (3 * side**2))
    answered = np.concatenate([state.labels.rows, state.rejected])
    teaches = np.flatnonzero((state.pool.keys >= reserve_limit(state.project)) & ~state.removed)
    unlabeled = random.permutation(np.setdiff1d(teaches, answered))
    order = _classes_in_turn(state.labels.classes, random)
    kept = order[~state.removed[state.labels.rows[order]]][: max(most // 2, most - len(unlabeled))]
    rows = np.concatenate([state.labels.rows[kept], unlabeled])[:most]
    framing = Framing(region=Framing.of(state.project.framing).region)
    pixels = _decode(
        run, state.pool.numbers[rows], side, framing, at_least=len(kept) + _CHUNK, seconds=seconds
    )

    # A run knows only the classes that have a label.
    taught, dense = np.unique(state.labels.classes[kept], return_inverse=True)
    classes = torch.full((len(pixels),), NO_CLASS)
    classes[: len(kept)] = torch.from_numpy(dense)
    if teacher == "none":
        return Examples(pixels, classes)
    method = state.project.method if teacher == "fast-loop" else teacher
    fitted = fit(state.pool.features, state.labels, state.rejected, method, 0, run.resources.device)
    assert fitted
    guesses = torch.from_numpy(fitted.model.predict_rows(state.pool.features, rows[: len(pixels)])[:, taught])
    return Examples(pixels, classes, (guesses / guesses.sum(1, keepdim=True)).contiguous())


def _classes_in_turn(classes: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
    """An order that can be cut short anywhere without losing a rare class."""
    turns = np.empty_like(classes)
    for named in np.unique(classes):
        turns[classes == named] = random.permutation(int((classes == named).sum()))
    return np.argsort(turns, kind="stable")


def _decode(
    run: Run, numbers: NDArray[np.int64], side: int, framing: Framing, at_least: int, seconds: float
) -> torch.Tensor:
    deadline, done = time.monotonic() + seconds, 0
    pixels = np.empty((len(numbers), 3, side, side), np.uint8)
    with ThreadPoolExecutor(torch.get_num_threads(), "decode") as decoders:
        while done < len(numbers) and (done < at_least or time.monotonic() < deadline):
            run.check_claim()
            images = images_by_number(run, numbers[done : done + _CHUNK].tolist())
            readers = readers_of(run, images, framing.source_side(side))
            for picture in decoders.map(lambda read: model_input(read, side, framing), readers):
                pixels[done] = picture.transpose(2, 0, 1)
                done += 1
    return torch.from_numpy(pixels[:done])
