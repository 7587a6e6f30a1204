"""A certificate's ledger and machine labels as files. Each entry also says which model gave it, and when."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewlabels_core.certificates.certificates import cover_key
from fewlabels_core.certificates.ledger import Ints, Ledger, Sweep, from_arrays, to_arrays
from fewlabels_core.storage import BlobStore
from fewlabels_core.storage.arrays import Arrays, read_arrays
from fewlabels_core.tables import Certificate, now
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook

_PROVENANCE = {"versions": np.int32, "times": np.uint32}


class Book(NamedTuple):
    ledger: Ledger
    # By entry: the label that the model named, whatever was merged since; and the provenance.
    given: Arrays
    codes: Codebook
    class_count: int

    def continued(self, ledger: Ledger, model_version: int) -> "Book":
        count = len(self.ledger)
        given = {"classes": np.append(self.given["classes"], ledger.guesses.classes[count:])}
        for (name, kind), value in zip(_PROVENANCE.items(), (model_version, now().timestamp()), strict=True):
            given[name] = np.append(self.given[name], np.full(len(ledger) - count, value, kind))
        return self._replace(ledger=ledger, given=given)

    def arrays(self) -> Arrays:
        coded = {"classes": self.given["classes"], "lessons.classes": self.ledger.lessons.classes}
        return to_arrays(self.ledger) | self.given | self.codes.written(self.class_count, coded)

    def machine_labels(self, entries: Ints) -> Arrays:
        numbers, _, doubts = self.ledger.guesses
        entries = entries[np.argsort(numbers[entries])]
        own = {name: self.given[name][entries] for name in _PROVENANCE}
        own |= self.codes.written(self.class_count, {"classes": self.given["classes"][entries]})
        confidence = (1 - doubts[entries].astype(np.float32)).astype(np.float16)
        return own | {"numbers": numbers[entries].astype(np.int32), "confidence": confidence}


def read_book(blobs: BlobStore, taxonomy: Taxonomy, codes: Codebook, certificate: Certificate) -> Book:
    if certificate.cover_id is None:
        empty: Arrays = {
            name: np.empty(0, kind) for name, kind in (_PROVENANCE | {"classes": np.int64}).items()
        }
        return Book(Ledger(), empty, codes, len(taxonomy.rows))
    arrays = read_arrays(blobs, cover_key(certificate))
    ledger = from_arrays(arrays, tuple(Sweep(**sweep) for sweep in certificate.sweeps))
    guesses = ledger.guesses._replace(classes=codes.read(taxonomy, arrays).astype(np.int64))
    lessons = ledger.lessons._replace(classes=codes.read_as_given(arrays, "lessons.classes").astype(np.int64))
    # A deleted class is nobody's label.
    live = ledger.live & (ledger.checked | (guesses.classes >= 0))
    live[(certificate.verdict or {}).get("void", [])] = False
    given = {"classes": codes.read_as_given(arrays)} | {name: arrays[name] for name in _PROVENANCE}
    return Book(
        replace(ledger, guesses=guesses, lessons=lessons, live=live), given, codes, len(taxonomy.rows)
    )


def differ(old: Arrays, new: Arrays) -> bool:
    return not all(np.array_equal(old.get(name, ()), part) for name, part in new.items())
