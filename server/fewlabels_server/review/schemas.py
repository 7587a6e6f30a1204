from pydantic import Field

from fewlabels_server.gallery.schemas import PoolImage
from fewlabels_server.queue.schemas import Suggestion
from fewlabels_server.schemas import Fresh


class Suspect(PoolImage):
    suggestion: Suggestion | None = Field(
        description="From a model that never saw this image's label. Null for an image of the reserve that "
        "may still be asked as a spot check."
    )
    applies: bool = Field(
        description="False if, of several labels, the suggestion is to take that class away."
    )


class Suspects(Fresh):
    items: list[Suspect]
    next_cursor: str | None
    total: int
