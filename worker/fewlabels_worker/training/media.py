"""All that a train job does differently for images and for texts."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fewlabels_core.jobs.kinds import Training
from fewlabels_core.tables.project_parts import IMAGE, TEXT, Media
from fewlabels_ml.text.network import AnyNetwork
from fewlabels_ml.training import Examples
from fewlabels_worker.models.project_state import ProjectState, Rows
from fewlabels_worker.runtime.run import Run
from fewlabels_worker.training.choices import Choices
from fewlabels_worker.training.images import Images
from fewlabels_worker.training.texts import Texts


class Medium(Protocol):
    def choices(self, run: Run[Training], state: ProjectState) -> Choices:
        """For a method that trains a network, or takes one as it is."""

    def adapter_options(self, run: Run[Training], state: ProjectState) -> dict[str, Any]:
        """Those of a method on the embeddings that depend on the medium."""

    def backbone(self, run: Run, choices: Choices, name: str) -> AnyNetwork: ...

    def examples(
        self, run: Run[Training], state: ProjectState, choices: Choices, side: int
    ) -> tuple[Examples, Rows]:
        """For a network of this side, and the rows whose labels are among them."""

    def second_view(
        self, run: Run, state: ProjectState, choices: Choices, numbers: Rows
    ) -> NDArray[np.float16]:
        """These items' embeddings under the chosen backbone."""


_MEDIA: dict[Media, Medium] = {IMAGE: Images(), TEXT: Texts()}


def medium_of(state: ProjectState) -> Medium:
    return _MEDIA[state.project.pool.media]
