from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.projects import get_project
from fewlabels_core.projects.framing import Framing
from fewlabels_core.tables import Project
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.encoders.siglip import Siglip
from fewlabels_worker.embedding import NoEncoder
from fewlabels_worker.embedding.shards import all_embedded, stored_rows
from fewlabels_worker.runtime.resources import Resources


class Embedded(NamedTuple):
    embeddings: NDArray[np.float16]
    numbers: NDArray[np.int64]


def text_framing(project: Project) -> Framing:
    """The whole picture, as people see it."""
    return Framing(stretches=Framing.of(project.model.framing).stretches)


class TextSearch:
    """Kept between jobs: the model, and the embeddings of the project that was searched last."""

    def __init__(self, resources: Resources) -> None:
        self._backend, settings = resources.backend, resources.backend.settings
        self._held: tuple[tuple[str, str, int], Embedded | None] | None = None
        try:
            self.siglip = Siglip(settings.text_encoder, settings.cache_dir, resources.device)
        except EncoderUnavailable as error:
            advice = "FEWLABELS_TEXT_ENCODER can name a folder that holds the model."
            raise NoEncoder(f"{error} {advice}") from error

    def version(self, project: Project) -> str:
        return self.siglip.version + text_framing(project).tag

    def embeddings(self, project_id: str) -> Embedded | None:
        with self._backend.read() as session:
            version = self.version(get_project(session, project_id))
            stamp = project_id, version, stored_rows(session, project_id, version)
        if self._held is None or self._held[0] != stamp:
            self._held = None  # freed first
            shards = all_embedded(self._backend, project_id, version)
            self._held = stamp, Embedded(shards[:], shards.numbers) if shards else None
        return self._held[1]
