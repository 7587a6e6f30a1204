"""What a model would commit to, as a certificate needs it."""

import numpy as np

from fewlabels_core.catalog import AS_CLASS, UNSURE
from fewlabels_core.certificates.ledger import FOR_PEOPLE, Guesses, Ints
from fewlabels_core.certificates.planning import doubts_in
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.readout import APPLIES, Readout
from fewlabels_ml.ranking import Model
from fewlabels_ml.space.space import Space

_PROBABILITIES_AT_ONCE = 2**22


def guesses_for(
    model: Model,
    space: Space,
    rows: Ints,
    readout: Readout,
    book: Codebook,
    watched: tuple[int, ...] = (),
    level: int | None = None,
) -> Guesses:
    """Its items are these rows, and its classes the book's codes."""
    guesses = Guesses(rows, np.zeros(len(rows), np.int64), np.zeros(len(rows)))
    step, taxonomy = _PROBABILITIES_AT_ONCE // len(model.taught), readout.taxonomy
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        probabilities, outcomes = model.judge_rows(space, rows[part])
        left_out = readout.chances(probabilities)[:, watched] if watched else probabilities[:, :0]
        if readout.is_multi_label:
            labels = readout.labels(probabilities, outcomes, level)
            codes = {label: book.code(taxonomy.unfolded(label)) for label in dict.fromkeys(labels)}
            guesses.classes[part], may_label = [codes[label] for label in labels], outcomes != UNSURE
            left_out[left_out >= APPLIES] = 0
        else:
            guesses.classes[part], may_label = (
                readout.likeliest(probabilities, level)[0],
                outcomes == AS_CLASS,
            )
            for column, named in enumerate(watched):
                left_out[book.having(taxonomy, guesses.classes[part], named), column] = 0
        doubts = doubts_in(readout.confidence(probabilities, level), left_out)
        guesses.doubts[part] = np.where(may_label, doubts, FOR_PEOPLE)
    return guesses
