"""A project's labels as arrays. They are kept between jobs, and brought up to date from the log."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from fewlabels_core.tables import Image, Label, LabelEvent, Project
from fewlabels_core.taxonomy.label_sets import LabelSet, marks_of
from fewlabels_core.taxonomy.readout import Readout
from fewlabels_ml.heads.labels import NO, UNKNOWN, YES
from fewlabels_worker.runtime.resources import Resources

# In place of a class index.
NO_CLASS, SKIPPED = -1, -2


class Standing(NamedTuple):
    """The images that have an answer, in the order that they got it."""

    numbers: NDArray[np.int64]
    # An index into the project's classes, NO_CLASS or SKIPPED. With several labels, one into `targets`.
    codes: NDArray[np.int64]
    # Those that are still open.
    is_partial: NDArray[np.bool_]
    targets: NDArray[np.int8] | None

    def classes(self, which: NDArray[np.bool_]) -> NDArray[np.int64] | NDArray[np.int8]:
        """As ml takes them."""
        return self.codes[which] if self.targets is None else self.targets[self.codes[which]]


def as_targets(labels: Sequence[LabelSet], readout: Readout) -> NDArray[np.int8]:
    """[labels, outputs]"""
    size = len(readout.taxonomy.rows)
    yes, no = marks_of((each.yes for each in labels), size), marks_of((each.no for each in labels), size)
    return np.where(yes, np.int8(YES), np.where(no, np.int8(NO), np.int8(UNKNOWN)))[:, readout.outputs]


class StandingAnswers:
    """Those of the project that was read last."""

    def __init__(self, _resources: Resources) -> None:
        self._stamp: object = None
        self._revision = 0
        # [4, answers]: the image's number, the code, whether it is partial, and the event that decided.
        self._answers = np.empty((4, 0), np.int64)
        self._sets: dict[str, int] = {}
        self._targets = np.empty((0, 0), np.int8)

    def of(self, session: Session, project: Project, readout: Readout) -> Standing:
        """As the session sees them."""
        indices = {named.id: index for index, named in enumerate(project.classes)}
        # A removal changes labels without an event, and a change of the classes changes their codes.
        stamp = project.id, project.pool.removal_revision, project.queue.setup_revision, indices
        columns = select(Image.number, Label.kind, Label.class_id, Label.multi_hot, Label.event_number)
        if stamp == self._stamp and self._revision <= project.labels.label_revision:
            since = LabelEvent.project_id == project.id, LabelEvent.number > self._revision
            touched = Image.id.in_(select(LabelEvent.image_id).where(*since))
            found = session.execute(columns.outerjoin_from(Image, Label).where(touched)).all()
            kept = self._answers[:, ~np.isin(self._answers[0], [number for number, *_ in found])]
        else:
            found = session.execute(
                columns.join_from(Image, Label).where(Label.project_id == project.id)
            ).all()
            kept, self._sets, self._targets = self._answers[:, :0], {}, as_targets([], readout)
        self._add_sets([row.multi_hot for row in found], readout)

        def code(kind: str, class_id: str | None, multi_hot: str | None) -> int:
            if multi_hot:
                return self._sets[multi_hot]
            return indices[class_id] if class_id else SKIPPED if kind == "skip" else NO_CLASS

        read = [(n, code(kind, *label), kind == "partial", event) for n, kind, *label, event in found if kind]
        answers = np.concatenate([kept, np.array(read, np.int64).reshape(-1, 4).T], 1)
        self._answers = answers = answers[:, np.argsort(answers[3], kind="stable")]
        self._stamp, self._revision = stamp, project.labels.label_revision
        return Standing(
            answers[0], answers[1], answers[2] > 0, self._targets if project.is_multi_label else None
        )

    def _add_sets(self, multi_hots: list[str | None], readout: Readout) -> None:
        if new := [each for each in dict.fromkeys(multi_hots) if each and each not in self._sets]:
            labels = [readout.taxonomy.label(None, each) for each in new]
            self._sets |= {each: code for code, each in enumerate(new, len(self._sets))}
            self._targets = np.concatenate([self._targets, as_targets(labels, readout)])
