"""A simulated annotator, who answers what a certificate asks until every image has a label."""

from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from fewlabels_core.certificates.ledger import OPEN, Goal, Guesses, Ints
from fewlabels_core.certificates.rehearsal import Rehearsal
from fewlabels_core.certificates.steering import labels_to_teach
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.ranking import fit
from fewlabels_worker.models.guesses import guesses_for
from fewlabels_worker.simulation.playing import Simulation

# To save time, the model is fitted again only when the labels have grown by this factor.
_REFIT_GROWTH = 1.125
_coded = WeakKeyDictionary[Simulation, tuple[Readout, Codebook, Ints]]()


@dataclass(frozen=True)
class Finished:
    # Every answer of a person: doubtful images and spot checks.
    decisions: int
    audits: int
    tries: int
    machine_labels: int
    wrong: int
    wrong_at_most: int
    # When teaching was done: the decisions so far, and the forecast of those left.
    taught: int
    forecast: int


def finish_pool(
    simulation: Simulation, goal: Goal, strategy: str, method: str, batch: int, seed: int
) -> Finished:
    truth, asked = (
        _codes(simulation)[2],
        _first_labels(simulation, strategy, method, batch, seed),
    )
    pool = Rehearsal(goal, np.full(len(truth), OPEN), np.random.default_rng(seed))
    pool.answers[asked] = truth[asked]
    fitted_on, taught = asked, None
    while not pool.is_done():
        fitted_on = asked if len(asked) >= _REFIT_GROWTH * len(fitted_on) else fitted_on
        guesses = _guesses(simulation, tuple(fitted_on.tolist()), method, seed).take(pool.unanswered)
        step = pool.step(guesses, True, batch)
        if taught is None and not step.is_teaching:
            taught = len(asked), step.decisions
        asked = np.concatenate([asked, pool.lessons(guesses, step), pool.open_checks])
        pool.answers[asked] = truth[asked]
    verdict = pool.verdict()
    counts = len(asked), verdict.sample, len(pool.ledger.sweeps), len(verdict.granted)
    return Finished(*counts, pool.wrong(truth), verdict.wrong_at_most, *(taught or (len(asked), 0)))


# Runs with the same seed and other goals begin alike.
@lru_cache(maxsize=1)
def _first_labels(simulation: Simulation, strategy: str, method: str, batch: int, seed: int) -> Ints:
    wanted = labels_to_teach(len(simulation.dataset.class_names))
    asked: Ints = np.empty(0, np.int64)
    while len(asked) < len(simulation.space) and len(simulation.answers(asked)[0].rows) < wanted:
        length = max(batch, int((_REFIT_GROWTH - 1) * len(asked)))
        picks = simulation.rank(asked, strategy, length, seed, method).picks
        asked = np.append(asked, [pick.row for pick in picks])
    return asked


@lru_cache(maxsize=64)
def _guesses(simulation: Simulation, asked: tuple[int, ...], method: str, seed: int) -> Guesses:
    fitted = fit(simulation.space, *simulation.answers(np.array(asked)), method, seed, simulation.device)
    assert fitted, "the first labels have a class"
    return guesses_for(
        fitted.model, simulation.space, np.arange(len(simulation.space)), *_codes(simulation)[:2]
    )


def _codes(simulation: Simulation) -> tuple[Readout, Codebook, Ints]:
    """Last comes the truth. A set of classes is one label to a certificate, and is wrong if any class is."""
    if simulation not in _coded:
        dataset, book = simulation.dataset, Codebook()
        readout, truth = Readout.plain(dataset.class_names, dataset.is_multi_label), dataset.pool.classes
        if dataset.is_multi_label:
            truth = np.array([book.code(readout.taxonomy.whole(np.flatnonzero(row))) for row in truth])
        _coded[simulation] = readout, book, truth
    return _coded[simulation]
