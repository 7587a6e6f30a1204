"""With many answers, the older ones are fitted once and remembered, and each fit adds only the latest.

Which answers are the older ones follows from their number alone, so a fit gives the same model whether or not
anything was remembered.
"""

import hashlib
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray

from fewlabels_ml.heads.answers import Answers
from fewlabels_ml.heads.ensemble import Ensemble, Weighing
from fewlabels_ml.heads.labels import YES, Labels
from fewlabels_ml.heads.regression import Regression, with_intercept
from fewlabels_ml.space.space import Look, Space

# With fewer labels, fitting them all takes no longer than weighing the terms.
FEWEST_LABELS = 8192
_SHORTEST_STEP, _LONGEST_STEP = 32, 2048
_remembered = WeakKeyDictionary[Space, tuple[bytes, Ensemble]]()
_remembered_yeses = WeakKeyDictionary[Space, tuple[bytes, dict[Look, Regression]]]()
_ROWS_AT_ONCE = 8192


def fit_ensemble(answers: Answers) -> Ensemble:
    rejected = int(answers.targets[:, -1].sum())
    labeled = len(answers.rows) - rejected
    if labeled < FEWEST_LABELS:
        return Weighing(answers).ensemble()
    # Each kind is in the order in which it was given.
    is_older = np.concatenate([np.arange(count) < _older_among(count) for count in (rejected, labeled)])
    older, digest = np.flatnonzero(is_older), _digest(answers, is_older)
    kept = _remembered.get(answers.space)
    if kept is None or kept[0] != digest:
        # A kernel could not learn from the later answers, and would speak against a class that they bring.
        kept = _remembered[answers.space] = digest, Weighing(answers.take(older), kernels=False).ensemble()
    return kept[1].with_answers(answers.take(np.flatnonzero(~is_older)), answers.targets.sum(0))


def yes_regressions(space: Space, labels: Labels, noise: float, device: str) -> dict[Look, Regression]:
    """In each look, of a 1 for each yes and a 0 for all else."""

    def summed(some: Labels) -> dict[Look, Regression]:
        sums: dict[Look, Regression] = {}
        for start in range(0, max(1, len(some.rows)), _ROWS_AT_ONCE):
            part = some.take(slice(start, start + _ROWS_AT_ONCE))
            points, targets = space.at(part.rows, device), torch.tensor(part.classes == YES, device=device)
            for look in space.looks:
                own = Regression.fit(with_intercept(points(look)), targets.float(), noise)
                sums[look] = sums[look] + own if start else own
        return sums

    if len(labels.rows) < FEWEST_LABELS:
        return summed(labels)
    older = labels.take(slice(_older_among(len(labels.rows))))
    facts = f"{labels.class_count} {noise} {device}".encode()
    digest = hashlib.sha256(
        facts + older.rows.tobytes() + np.packbits(older.classes == YES).tobytes()
    ).digest()
    kept = _remembered_yeses.get(space)
    if kept is None or kept[0] != digest:
        kept = _remembered_yeses[space] = digest, summed(older)
    later = summed(labels.take(slice(len(older.rows), None)))
    return {look: each + later[look] for look, each in kept[1].items()}


def _older_among(count: int) -> int:
    """It grows in steps, and stays a step behind: most corrections are to the latest answers."""
    step = min(max(2 ** count.bit_length() // 16, _SHORTEST_STEP), _LONGEST_STEP)
    return max(0, count // step - 1) * step


def _digest(answers: Answers, marks: NDArray[np.bool_]) -> bytes:
    """Of all that a fit of these answers depends on, apart from the space."""
    is_independent = np.isin(np.arange(len(marks)), answers.independent)
    columns, memorized = answers.targets.argmax(1).cpu().numpy(), answers.memorized.cpu().numpy()
    by_answer = np.stack([answers.rows, columns, memorized, is_independent])[:, marks]
    facts = f"{answers.classes.tolist()} {answers.untaught} {answers.targets.device}"
    return hashlib.sha256(facts.encode() + by_answer.tobytes()).digest()
