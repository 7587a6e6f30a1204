"""What the model that a project began from says of its images, and what its class names do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from fewlabels_core.analyses import NOTHING, WARM_START_GUESSES, last_made, stored_analysis, zero_shot_kind
from fewlabels_core.backend import Backend
from fewlabels_core.storage.arrays import padded
from fewlabels_core.tables import Project


class Guesses(NamedTuple):
    # An index into the project's classes, or NOTHING.
    classes: NDArray[np.int64]
    confidence: NDArray[np.float16]

    def take(self, places: NDArray[np.int64]) -> "Guesses":
        return Guesses(self.classes[places], self.confidence[places])


def warm_start_guesses(backend: Backend, session: Session, project: Project) -> Guesses | None:
    """By image number. Classes are matched by their names."""
    origin = project.model.warm_start or {}
    if not (arrays := origin and stored_analysis(backend, session, project, WARM_START_GUESSES).arrays):
        return None
    own = {named.name: index for index, named in enumerate(project.classes)}
    indices = np.array([*(own.get(name, NOTHING) for name in origin["classes"]), NOTHING])
    if (indices == NOTHING).all():
        return None
    classes = indices[padded(arrays["classes"], project.pool.image_count, NOTHING)]
    return Guesses(classes, padded(arrays["confidence"], project.pool.image_count, 0))


def name_guesses(backend: Backend, session: Session, project: Project) -> Guesses | None:
    """By image number."""
    if not (arrays := last_made(backend, session, project, zero_shot_kind(project)).arrays):
        return None
    indices = np.full(max(len(project.all_classes), arrays["classes"].max() + 1) + 1, NOTHING)
    indices[[named.position for named in project.classes]] = np.arange(len(project.classes))
    classes = indices[padded(arrays["classes"], project.pool.image_count, NOTHING)]
    return Guesses(classes, padded(arrays["confidence"], project.pool.image_count, 0))
