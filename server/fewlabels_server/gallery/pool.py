"""One request's view of a whole pool: answers, predictions and analyses, all by image number."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING, POOL_PREDICTIONS, Analysis, Kind, wanted_analysis
from fewlabels_core.backend import Backend
from fewlabels_core.catalog import AS_CLASS, AS_NONE
from fewlabels_core.certificates.certificates import drawn_numbers, merged_positions
from fewlabels_core.pool.missing import missing_numbers
from fewlabels_core.projects import get_project
from fewlabels_core.storage.arrays import padded
from fewlabels_core.tables import Image, LabelClass
from fewlabels_core.taxonomy import Taxonomy
from fewlabels_core.taxonomy.codebook import Codebook
from fewlabels_core.taxonomy.label_sets import LabelSet
from fewlabels_core.taxonomy.readout import APPLIES
from fewlabels_core.training.promotion import compared_numbers
from fewlabels_server.gallery.index import IMPORT, MODEL, NONE, PERSON, REMOVED, SKIPPED, Answers, index_of


class PoolView:
    def __init__(self, backend: Backend, session: Session, project_id: str) -> None:
        self.backend, self.session = backend, session
        self.project = get_project(session, project_id)
        self.size, self.index = self.project.pool.image_count, index_of(backend, project_id)
        self._analyses: dict[Kind, Analysis] = {}

    @cached_property
    def answers(self) -> Answers:
        return self.index.answers(self.backend, self.session, self.project)

    def analysis(self, kind: Kind) -> Analysis:
        if kind not in self._analyses:
            self._analyses[kind] = wanted_analysis(self.backend, self.session, self.project, kind)
        return self._analyses[kind]

    @property
    def predictions(self) -> Analysis:
        return self.analysis(POOL_PREDICTIONS)

    def column(self, kind: Kind, name: str, filler: float, dtype: type[np.generic]) -> NDArray[Any]:
        return padded(self.analysis(kind).arrays.get(name, np.empty(0, dtype)), self.size, filler)

    @property
    def freshness(self) -> dict[str, Any]:
        """Of the analyses that the request has used."""
        used = self._analyses.values()
        return {
            "stale": any(one.is_stale for one in used),
            "notice": next((one.error for one in used if one.error), None),
        }

    @cached_property
    def reserve(self) -> NDArray[np.bool_]:
        return self.column(POOL_PREDICTIONS, "reserve", False, np.bool_)

    @cached_property
    def drawn(self) -> NDArray[np.bool_]:
        """The images that a comparison or a certificate is asking about."""
        marks = np.zeros(self.size, np.bool_)
        marks[compared_numbers(self.session, self.project)] = True
        marks[drawn_numbers(self.session, self.project)] = True
        return marks

    @cached_property
    def asked_blind(self) -> NDArray[np.bool_]:
        """The images whose blind answer is still to come, which a suggestion would sway."""
        standing = self.answers.standing
        # A machine label is there for all to see.
        is_due = (~self.answers.blind | (standing == SKIPPED)) & (standing != MODEL)
        marks: NDArray[np.bool_] = (self.reserve | self.drawn) & is_due
        return marks

    @cached_property
    def predicted(self) -> NDArray[np.int16]:
        """Class positions, or NOTHING."""
        classes = self.column(POOL_PREDICTIONS, "classes", NOTHING, np.int16)
        if len(self.project.classes) < len(self.project.all_classes):
            classes = merged_positions(self.project)[classes]
        return np.where(self.asked_blind | (self.answers.standing == REMOVED), np.int16(NOTHING), classes)

    @cached_property
    def outcomes(self) -> NDArray[np.int8]:
        """Places in OUTCOMES, and NOTHING where `predicted` is."""
        outcomes = self.column(POOL_PREDICTIONS, "outcomes", AS_CLASS, np.int8)
        return np.where(self.predicted == NOTHING, np.int8(NOTHING), outcomes)

    @cached_property
    def confidence(self) -> NDArray[np.float16]:
        """That of the machine label if the image has one, or else of the prediction."""
        predicted = self.column(POOL_PREDICTIONS, "confidence", 0, np.float16)
        if not self.answers.machine.certificate_ids:
            return predicted
        return np.where(self.answers.standing == MODEL, self.answers.machine.confidence, predicted)

    @cached_property
    def has_file(self) -> NDArray[np.bool_]:
        marks = np.ones(self.size, np.bool_)
        marks[list(missing_numbers(self.session, self.project))] = False
        return marks

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy.of(self.project)

    def label_of(self, number: int) -> LabelSet:
        return self.answers.machine.book.label(self.taxonomy, int(self.answers.classes[number]))

    def having(self, position: int) -> NDArray[np.bool_]:
        return self.answers.machine.book.having(self.taxonomy, self.answers.classes, position)

    def by_label(self, value: Callable[[LabelSet], int]) -> NDArray[np.int64]:
        return self.answers.machine.book.mapped(self.taxonomy, self.answers.classes, value)

    def leaving_open(self, classes: int) -> NDArray[np.bool_]:
        """The images whose label, if they have any, says nothing of one of these classes."""
        marks: NDArray[np.bool_] = self.by_label(lambda label: bool(classes & ~label.known)) > 0
        return marks

    def unrefined(self, classes: int) -> NDArray[np.bool_]:
        """The same among those that people or imports have answered."""
        is_answered = np.isin(self.answers.standing, (PERSON, IMPORT, NONE)) & (
            self.answers.classes != NOTHING
        )
        marks: NDArray[np.bool_] = is_answered & self.leaving_open(classes)
        return marks

    @cached_property
    def main_classes(self) -> NDArray[np.signedinteger[Any]]:
        """One position for each image, or NOTHING: of several labels the rarest."""
        if not self.project.is_multi_label:
            return self.answers.classes
        sizes = [named.label_count for named in self.project.all_classes]
        return self.by_label(
            lambda label: min(self.taxonomy.deepest(label.yes), key=sizes.__getitem__, default=NOTHING)
        )

    def chances(self, position: int) -> NDArray[np.uint8]:
        """A multi-label model's, in 256ths."""
        stored = self.predictions.arrays.get("chances", ())
        own = padded(stored[position] if position < len(stored) else np.empty(0, np.uint8), self.size, 0)
        return np.where(self.predicted == NOTHING, np.uint8(0), own)

    def predicted_as(self, position: int) -> NDArray[np.bool_]:
        if "chances" in self.predictions.arrays:
            return self.chances(position) >= 256 * APPLIES
        return Codebook().having(self.taxonomy, self.predicted, position)

    def likeliest(self, number: int, level: int | None) -> int:
        """For an image that has a prediction: the position of its one class at that level."""
        if (levels := self.predictions.arrays.get("levels")) is None:
            return int(self.predicted[number])
        return self.taxonomy.heirs[int(levels[min(level or len(levels), len(levels)) - 1, number])]

    def said_of(self, number: int, level: int | None = None) -> LabelSet:
        """The model's label for an image, as it is measured."""
        if self.predicted[number] == NOTHING:
            return LabelSet()
        if (chances := self.predictions.arrays.get("chances")) is not None:
            return self.taxonomy.whole(np.flatnonzero(chances[:, number] >= 256 * APPLIES))
        named = self.likeliest(number, level)
        return self.taxonomy.whole([] if self.outcomes[number] == AS_NONE or named == NOTHING else [named])

    def class_at(self, position: int) -> LabelClass | None:
        return None if position == NOTHING else self.project.all_classes[position]

    def images(self, numbers: Sequence[int]) -> list[Image]:
        wanted = select(Image).where(Image.project_id == self.project.id, Image.number.in_(numbers))
        found = {image.number: image for image in self.session.scalars(wanted)}
        return [found[number] for number in numbers]


def by_confidence(confidence: NDArray[np.float16]) -> NDArray[np.int64]:
    """The order from least sure to surest. Positive halves sort like their bits, which is far quicker."""
    return np.argsort(confidence.view(np.uint16), kind="stable")
